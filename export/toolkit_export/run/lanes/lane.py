"""The interface of every lane, and running a file on one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from toolkit_export.base.batches import Arrays, Named, joined, stacked, unstacked
from toolkit_export.base.console import track
from toolkit_export.base.files import checksum
from toolkit_export.bundle.verdict import Execution, Setting
from toolkit_export.contract import Precision
from toolkit_export.formats import Driver, Target
from toolkit_export.formats.runner import Runner
from toolkit_export.run.results import Run, Timings
from toolkit_export.run.runners.host import target_of


@dataclass(frozen=True)
class Mode:
    """One way in which a lane runs a file."""

    driver: Driver
    accelerator: str = "cpu"
    forces_half: bool = False  # every float operation is asked to be half precision

    def __str__(self) -> str:
        return f"{self.accelerator} float16" if self.forces_half else self.accelerator


@dataclass(frozen=True)
class Loaded:
    runner: Runner
    setting: Setting
    load_ms: float


class Lane(ABC):
    name: str

    @property
    def is_part_of_all(self) -> bool:
        return True

    @abstractmethod
    def modes(self, target: Target) -> list[Mode]:
        """Empty for a format that the lane has no runtime for."""

    def modes_to_judge(self, target: Target, precision: Precision) -> list[Mode]:
        """`modes`, and any that only show how a file of that precision behaves elsewhere."""
        return self.modes(target)

    @abstractmethod
    def load(self, path: Path, mode: Mode) -> AbstractContextManager[Loaded]:
        """Raises UnavailableError if the lane cannot run, RuntimeRefusal if the file cannot."""

    @abstractmethod
    def install(self) -> None:
        """Put what the lane needs into the user's cache, unless it is there."""

    def locate(
        self, path: Path, mode: Mode, modules: Mapping[str, str], case: Named, refusal: str = ""
    ) -> list[str]:
        """The operators to blame for a refusal, or else for a wrong answer. Few lanes tell."""
        return []

    def setting(self, runner: Runner, mode: Mode, device: str, execution: Execution) -> Setting:
        return Setting(
            lane=self.name,
            device=device,
            runtime=runner.runtime,
            accelerator=mode.accelerator,
            arithmetic=runner.arithmetic,
            execution=execution,
            threads=int(mode.driver.options.get("threads", 0)) or None,
        )

    def run(self, path: Path, mode: Mode, inputs: Arrays) -> Run:
        with self.load(path, mode) as loaded:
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
            faults=_precision_faults(outputs) if mode.forces_half else [],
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
