"""Learning curves for TensorBoard, written only where it is installed.

`SummaryWriter` writes from a thread of its own, where a full disk is a traceback or a hang.
"""

import os
import time
from contextlib import closing
from pathlib import Path

from toolkit.network.checkpoint_info import Epoch
from toolkit_export.base.disks import writing_to


class Curves:
    """One run's event file. It hides what earlier runs logged from `first_epoch` on."""

    def __init__(self, folder: Path, first_epoch: int) -> None:
        self.path = folder / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
        self._append(file_version="brain.Event:2")
        self._append(step=first_epoch, session_log={"status": "START"})

    def add(self, number: int, epoch: Epoch) -> None:
        for name, value in epoch:
            people, measure = name.rsplit("_", 1)
            point = {"tag": f"{measure}/{people}", "simple_value": value}
            self._append(step=number, summary={"value": [point]})

    def _append(self, **event: object) -> None:
        try:
            from tensorboard.compat.proto.event_pb2 import Event
            from tensorboard.summary.writer.record_writer import RecordWriter
        except ModuleNotFoundError:
            return
        with writing_to(self.path.parent):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(RecordWriter(self.path.open("ab"))) as records:
                records.write(Event(wall_time=time.time(), **event).SerializeToString())
