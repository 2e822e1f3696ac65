"""The `tflite-2.14` lane: the oldest runtime that apps still bundle, in its own environment."""

import platform

from toolkit_export.run.lanes.kits import Kit, require_installed, require_linux
from toolkit_export.run.lanes.lane import Lane
from toolkit_export.run.runners.remote import Python

# tflite-runtime has no wheels for a newer Python.
_KIT = Kit(
    "tflite-2.14", platform.machine(), ("python=3.11",), ("tflite-runtime==2.14.0", "numpy<2")
)


class OldestLane(Lane):
    name = "tflite-2.14"

    def python(self) -> Python:
        require_installed(self.name, _KIT)
        return Python((_KIT.python, "-I"))

    def install(self) -> None:
        require_linux(self.name)
        _KIT.install()
