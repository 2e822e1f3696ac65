"""The interface of every lane, and running a file on one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from toolkit_export.base.batches import Arrays, Named, joined, stacked, unstacked
from toolkit_export.base.console import track
from toolkit_export.base.files import checksum
from toolkit_export.base.places import Places
from toolkit_export.bundle.verdict import Execution, Setting
from toolkit_export.contract import Precision
from toolkit_export.formats import FORMATS, Driver, Target
from toolkit_export.formats.runner import Runner
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.results import Run, Timings
from toolkit_export.run.runners.host import target_of
from toolkit_export.run.runners.remote import Python, RemoteRunner, launch


@dataclass(frozen=True)
class Loaded:
    runner: Runner
    setting: Setting
    load_ms: float


class Lane:
    """By default it runs TFLite files on this machine's CPU, each in a worker process."""

    name: str

    @property
    def is_part_of_all(self) -> bool:
        return True

    def install(self) -> None:
        """Put what the lane needs into the user's cache, unless it is there."""

    def drivers(self, target: Target) -> list[Driver]:
        """Empty for a format that the lane has no runtime for."""
        return [FORMATS[target].cpu] if target == "tflite" else []

    def drivers_to_judge(self, target: Target, precision: Precision) -> list[Driver]:
        """`drivers`, and any that only show how a file of that precision behaves elsewhere."""
        return self.drivers(target)

    def python(self) -> Python:
        """The worker's interpreter."""
        return Python()

    def place(self, worker: RemoteRunner, driver: Driver) -> tuple[str, Execution]:
        """The device that the worker computes on, and whether that is real."""
        return this_machine(), driver.execution

    @contextmanager
    def load(self, path: Path, driver: Driver) -> Iterator[Loaded]:
        """Raises UnavailableError if the lane cannot run, RuntimeRefusal if the file cannot."""
        with launch(self.python(), driver, path) as worker:
            setting = self.setting(worker, driver, *self.place(worker, driver))
            yield Loaded(worker, setting, worker.load_ms)

    def locate(
        self, path: Path, driver: Driver, places: Places, case: Named, refusal: str = ""
    ) -> list[str]:
        """The operators to blame for a refusal, or else for a wrong answer. Few lanes tell."""
        return []

    def setting(self, runner: Runner, driver: Driver, device: str, execution: Execution) -> Setting:
        return Setting(
            lane=self.name,
            device=device,
            runtime=runner.runtime,
            accelerator=driver.accelerator,
            arithmetic=runner.arithmetic,
            execution=execution,
            threads=int(driver.options.get("threads", 0)) or None,
        )

    def run(self, path: Path, driver: Driver, inputs: Arrays) -> Run:
        with self.load(path, driver) as loaded:
            setting, runner = loaded.setting, loaded.runner
            doing = f"{target_of(path)} on {self.name}, {setting.accelerator} {setting.arithmetic}"
            cases, times = unstacked(inputs), []

            def answer(case: Named) -> Named:
                outputs, milliseconds = runner.timed(case)
                times.append(milliseconds[0])
                return stacked([outputs])

            outputs = joined(map(answer, track(cases, doing)), len(cases))
            placement = runner.placement()
        first, *later = times
        timings = None
        if is_timed(setting) and later:
            timings = Timings(load_ms=loaded.load_ms, first_ms=first, inference_ms=later)
        return Run(
            **setting.model_dump(),
            model_sha256=checksum(path),
            outputs=outputs,
            timings=timings,
            faults=_precision_faults(outputs) if driver.forces_half else [],
            placement=placement,
        )


def is_timed(setting: Setting) -> bool:
    """An emulator's or an interpreter's time says nothing about latency."""
    return setting.execution in ("device", "native")


def _precision_faults(outputs: Arrays) -> list[str]:
    """Half-precision results survive a round trip through float16; 1 in 8,192 float32 ones does."""
    # Whole numbers, such as flags and labels, prove nothing.
    values = np.concatenate([v[np.isfinite(v) & (v != np.round(v))] for v in outputs.values()])
    survivors = np.count_nonzero(values == values.astype(np.float16))
    if 2 * survivors >= len(values):
        return []
    return [
        f"The float16 run stayed in float32: {survivors} of {len(values)} output values are "
        "half-precision numbers, and at least half must be"
    ]
