"""Load time, latency, memory and size of a bundle's files, each in a process of its own."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from toolkit_export.base.batches import Named
from toolkit_export.base.console import say, track
from toolkit_export.base.errors import UnavailableError
from toolkit_export.bundle.folder import Bundle, BundledModel, open_bundle
from toolkit_export.bundle.verdict import FileLabel, Setting
from toolkit_export.check.checking import chosen_targets, lane_jobs
from toolkit_export.check.profile import profile
from toolkit_export.formats import Driver, Target
from toolkit_export.formats.steps import Step
from toolkit_export.run.lanes.host import HostLane
from toolkit_export.run.lanes.lane import Lane, Loaded, is_timed
from toolkit_export.run.lanes.page import BrowserLane
from toolkit_export.run.results import Timings
from toolkit_export.run.runners.host import RuntimeRefusal, resolve
from toolkit_export.run.runners.remote import RemoteRunner
from toolkit_export.settings import BenchSettings

_SECONDS = 1.0  # of timing for each file
_REPEATS = 20  # inferences between two looks at the clock, and to warm up


class Measurement(FileLabel):
    """The figures are None where the file was emulated or interpreted."""

    size: int  # bytes
    setting: Setting
    load_ms: float | None = None
    first_ms: float | None = None
    median_ms: float | None = None
    p95_ms: float | None = None
    peak_bytes: int | None = None  # beyond the process with the runtime imported
    profile: list[Step] | None = None  # if it was asked for, on the host


def bench_bundle(
    bundle: Bundle | Path | str, lanes: Sequence[str] = (), **keywords: Any
) -> list[Measurement]:
    """Measure each file on each lane: by default the host. See `BenchSettings`."""
    return measure_bundle(open_bundle(bundle), BenchSettings.of(**{"on": lanes} | keywords))


def measure_bundle(bundle: Bundle, settings: BenchSettings) -> list[Measurement]:
    chosen = chosen_targets(bundle, settings.targets)
    jobs = [
        (_FreshHost(settings.threads) if isinstance(lane, HostLane) else lane, target)
        for lane, target in lane_jobs(settings.on or ["host"], chosen)
    ]
    if settings.targets and (left_out := set(chosen) - {target for _, target in jobs}):
        raise UnavailableError(
            f"No lane that was given runs {' or '.join(sorted(left_out))}. "
            "Add --on host, or choose another --target."
        )
    on_the_host = [job for job in jobs if isinstance(job[0], _FreshHost)]
    if settings.profile and not on_the_host:
        say("Only the host's runtimes have a profiler. For times by module, add --on host.")
    for lane, target in on_the_host:
        try:
            resolve(lane.drivers(target)[0], bundle.model_path(target))
        except UnavailableError as error:  # the other files can still be measured
            jobs.remove((lane, target))
            if target in settings.targets or not jobs:
                raise
            say(f"Not run: {error}")
    return [
        _measure(model, lane, target, driver, settings.profile)
        for model in bundle.models.values()
        for lane, target in track(jobs, "Timing")
        for driver in lane.drivers(target)
    ]


@dataclass(frozen=True)
class _FreshHost(Lane):
    """The host's runtimes in a worker, which no earlier file has warmed or made larger."""

    name = HostLane.name
    threads: int

    def drivers(self, target: Target) -> list[Driver]:
        cpu, *accelerators = HostLane().drivers(target)
        if "threads" in cpu.options:
            cpu = replace(cpu, options={**cpu.options, "threads": self.threads})
        return [cpu, *accelerators]

    @contextmanager
    def load(self, path: Path, driver: Driver) -> Iterator[Loaded]:
        """What is never timed needs no worker, which would import PyTorch again."""
        load = super().load if driver.execution == "native" else HostLane().load
        with load(path, driver) as loaded:
            yield loaded


def _measure(
    model: BundledModel, lane: Lane, target: Target, driver: Driver, profiled: bool
) -> Measurement:
    path, file, case = model.model_path(target), model.record.files[target], model.first_case()
    try:
        setting, timings, peak_bytes = _timed(lane, path, driver, case)
    except RuntimeRefusal as error:
        culprits = lane.locate(path, driver, file.places, case, str(error)) if profiled else []
        raise RuntimeRefusal("\n".join([str(error), *culprits])) from None
    figures: dict[str, Any] = {}
    if timings:
        median, p95 = np.percentile(timings.inference_ms, (50, 95)).tolist()
        figures = timings.model_dump(exclude={"inference_ms"}) | {
            "median_ms": median,
            "p95_ms": p95,
        }
    if profiled and isinstance(lane, _FreshHost):
        figures["profile"] = profile(model, target, driver)
    label, size = model.record.label(target), file.size
    return Measurement(**dict(label), size=size, setting=setting, peak_bytes=peak_bytes, **figures)


def _timed(
    lane: Lane, path: Path, driver: Driver, case: Named
) -> tuple[Setting, Timings | None, int | None]:
    if isinstance(lane, BrowserLane):  # its page does the timing, and cannot see its memory
        run = lane.run(path, driver, {name: values[None] for name, values in case.items()})
        return run.setting, run.timings, None
    with lane.load(path, driver) as loaded:
        if not is_timed(loaded.setting):
            return loaded.setting, None, None
        runner = loaded.runner
        assert isinstance(runner, RemoteRunner)
        first_ms = runner.timed(case, _REPEATS)[1][0]
        times: list[float] = []
        end = time.perf_counter() + _SECONDS
        while time.perf_counter() < end:
            times += runner.timed(case, _REPEATS)[1]
        timings = Timings(load_ms=loaded.load_ms, first_ms=first_ms, inference_ms=times)
        return loaded.setting, timings, runner.added_bytes
