"""The `host` lane: this machine's runtimes, in this process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolkit_export.contract import Precision
from toolkit_export.formats import FORMATS, Driver, Target
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.lanes.lane import Lane, Loaded
from toolkit_export.run.runners.host import as_refusal, open_runner, resolve


class HostLane(Lane):
    name = "host"

    def drivers(self, target: Target) -> list[Driver]:
        return [FORMATS[target].cpu, *FORMATS[target].accelerators]

    def drivers_to_judge(self, target: Target, precision: Precision) -> list[Driver]:
        emulation = FORMATS[target].emulations.get(precision)
        return self.drivers(target) + ([emulation] if emulation else [])

    @contextmanager
    def load(self, path: Path, driver: Driver) -> Iterator[Loaded]:
        resolve(driver, path)  # importing the runtime is no part of loading a model
        start = time.perf_counter()
        runner = open_runner(path, driver)
        load_ms = 1000 * (time.perf_counter() - start)
        setting = self.setting(runner, driver, this_machine(), driver.execution)
        with as_refusal(f"run {path.name}"):
            yield Loaded(runner, setting, load_ms)
