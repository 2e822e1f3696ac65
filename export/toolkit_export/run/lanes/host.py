"""The `host` lane: this machine's runtimes, in this process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolkit_export.contract import Precision
from toolkit_export.formats import FORMATS, Target
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.lanes.lane import Lane, Loaded, Mode
from toolkit_export.run.runners.host import as_refusal, open_runner, resolve


class HostLane(Lane):
    name = "host"

    def __init__(self, threads: int = 1) -> None:
        self._threads = threads

    def modes(self, target: Target) -> list[Mode]:
        others = (Mode(driver, name) for name, driver in FORMATS[target].accelerators.items())
        return [Mode(FORMATS[target].cpu.on_threads(self._threads)), *others]

    def modes_to_judge(self, target: Target, precision: Precision) -> list[Mode]:
        emulation = FORMATS[target].emulations.get(precision)
        return self.modes(target) + ([Mode(emulation)] if emulation else [])

    def is_native(self, target: Target) -> bool:
        return FORMATS[target].cpu.execution == "native"

    @contextmanager
    def load(self, path: Path, mode: Mode) -> Iterator[Loaded]:
        resolve(mode.driver, path)  # importing the runtime is no part of loading a model
        start = time.perf_counter()
        runner = open_runner(path, mode.driver)
        load_ms = 1000 * (time.perf_counter() - start)
        setting = self.setting(runner, mode, this_machine(), mode.driver.execution)
        with as_refusal(f"run {path.name}"):
            yield Loaded(runner, setting, load_ms)

    def install(self) -> None:
        """The runtimes came with the package."""
