"""The `host` lane: this machine's runtimes, in this process."""

import platform
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolkit_export.bundle.verdict import Execution
from toolkit_export.contract import Precision, Target
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.lanes.lane import Lane, Loaded, Mode
from toolkit_export.run.runners.host import (
    INTERPRETED_CORE_ML,
    Driver,
    as_refusal,
    core_ml_driver,
    cpu_driver,
)

_COMPUTE_UNITS = {"cpu": "CPU_ONLY", "gpu": "CPU_AND_GPU", "neural-engine": "CPU_AND_NE"}
_HALF_PRECISION_ONNX = Driver(
    "toolkit_export.formats.onnx.run_half:HalfPrecisionOnnxRunner", {"threads": 1}
)


class HostLane(Lane):
    name = "host"

    def __init__(self, threads: int = 1) -> None:
        self._threads = threads

    def modes(self, target: Target) -> list[Mode]:
        if target == "coreml" and (sys.platform, platform.machine()) == ("darwin", "arm64"):
            return [Mode(core_ml_driver(units), name) for name, units in _COMPUTE_UNITS.items()]
        return [Mode(cpu_driver(target, self._threads))]

    def modes_to_judge(self, target: Target, precision: Precision) -> list[Mode]:
        if (target, precision) == ("onnx", "float16"):
            return [*self.modes(target), Mode(_HALF_PRECISION_ONNX)]
        return self.modes(target)

    def is_native(self, target: Target) -> bool:
        return execution(self.modes(target)[0]) == "native"

    @contextmanager
    def load(self, path: Path, mode: Mode) -> Iterator[Loaded]:
        mode.driver.resolve(path)  # importing the runtime is no part of loading a model
        start = time.perf_counter()
        runner = mode.driver.open(path)
        load_ms = 1000 * (time.perf_counter() - start)
        setting = self.setting(runner, mode, this_machine(), execution(mode))
        with as_refusal(f"run {path.name}"):
            yield Loaded(runner, setting, load_ms)

    def install(self) -> None:
        """The runtimes came with the package."""


def execution(mode: Mode) -> Execution:
    if mode.driver == _HALF_PRECISION_ONNX:
        return "emulated"
    return "interpreted" if mode.driver == INTERPRETED_CORE_ML else "native"
