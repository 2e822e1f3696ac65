"""Learning curves for TensorBoard.

`SummaryWriter` writes from a thread of its own, where a full disk is a traceback or a hang.
"""

import os
import time
from contextlib import closing
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from toolkit_export.base.disks import writing_to

from toolkit.network.checkpoint_info import Epoch


class Curves:
    """One run's event file. It hides what earlier runs logged from `first_epoch` on."""

    def __init__(self, folder: Path, first_epoch: int) -> None:
        self.path = folder / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
        restart = Event(step=first_epoch, session_log=SessionLog(status=SessionLog.START))
        self._append(Event(file_version="brain.Event:2"), restart)

    def add(self, number: int, epoch: Epoch) -> None:
        for name, value in epoch:
            people, measure = name.rsplit("_", 1)
            point = Summary.Value(tag=f"{measure}/{people}", simple_value=value)
            self._append(Event(step=number, summary=Summary(value=[point])))

    def _append(self, *events: Event) -> None:
        with writing_to(self.path.parent):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(RecordWriter(self.path.open("ab"))) as records:
                for event in events:
                    event.wall_time = time.time()
                    records.write(event.SerializeToString())
