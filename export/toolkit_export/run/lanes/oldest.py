"""The `tflite-2.14` lane: the oldest runtime that apps still bundle, in its own environment."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolkit_export.formats import FORMATS, Target
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.lanes.kits import Kit, require_installed, require_linux
from toolkit_export.run.lanes.lane import Lane, Loaded, Mode
from toolkit_export.run.runners.remote import Python, launch

# tflite-runtime has no wheels for a newer Python.
_KIT = Kit(
    "tflite-2.14", platform.machine(), ("python=3.11",), ("tflite-runtime==2.14.0", "numpy<2")
)


class OldestLane(Lane):
    name = "tflite-2.14"

    def modes(self, target: Target) -> list[Mode]:
        return [Mode(FORMATS[target].cpu)] if target == "tflite" else []

    @contextmanager
    def load(self, path: Path, mode: Mode) -> Iterator[Loaded]:
        require_installed(self.name, _KIT)
        with launch(Python((_KIT.python, "-I")), mode.driver, path) as runner:
            setting = self.setting(runner, mode, this_machine(), "native")
            yield Loaded(runner, setting, runner.load_ms)

    def install(self) -> None:
        require_linux(self.name)
        _KIT.install()
