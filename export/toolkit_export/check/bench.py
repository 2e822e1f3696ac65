"""Load time, latency, memory and size of a bundle's files, each in a process of its own."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from toolkit_export.base.batches import unstacked
from toolkit_export.base.console import say, track
from toolkit_export.base.errors import UnavailableError
from toolkit_export.bundle.folder import Bundle, BundledModel, open_bundle
from toolkit_export.bundle.verdict import FileLabel, Setting
from toolkit_export.check.checking import chosen_targets, lane_jobs
from toolkit_export.formats import Target
from toolkit_export.run.lanes.browser import BrowserLane
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.lanes.host import HostLane
from toolkit_export.run.lanes.lane import Lane, Loaded, Mode, is_timed
from toolkit_export.run.runners.host import resolve
from toolkit_export.run.runners.remote import Python, RemoteRunner, launch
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
    for lane, target in [job for job in jobs if isinstance(job[0], HostLane)]:
        try:
            resolve(lane.modes(target)[0].driver, bundle.model_path(target))
        except UnavailableError as error:  # the other files can still be measured
            jobs.remove((lane, target))
            if target in settings.targets or not jobs:
                raise
            say(f"Not run: {error}")
    return [
        _measure(model, lane, target, mode)
        for model in bundle.models.values()
        for lane, target in track(jobs, "Timing")
        for mode in lane.modes(target)
    ]


class _FreshHost(HostLane):
    """No earlier file has warmed this one's runtime or raised its peak memory."""

    @contextmanager
    def load(self, path: Path, mode: Mode) -> Iterator[Loaded]:
        with launch(Python(), mode.driver, path) as runner:
            setting = self.setting(runner, mode, this_machine(), mode.driver.execution)
            yield Loaded(runner, setting, runner.load_ms)


def _measure(model: BundledModel, lane: Lane, target: Target, mode: Mode) -> Measurement:
    size, case = model.record.files[target].size, unstacked(model.inputs())[0]
    if isinstance(lane, BrowserLane):  # its page does the timing, and cannot see its memory
        batch = {name: values[None] for name, values in case.items()}
        run = lane.run(model.model_path(target), mode, batch)
        assert run.timings
        return Measurement(
            **dict(model.record.label(target)),
            size=size,
            setting=Setting(**run.model_dump(include={*Setting.model_fields})),
            load_ms=run.timings.load_ms,
            first_ms=run.timings.first_ms,
            median_ms=float(np.median(run.timings.inference_ms)),
            p95_ms=float(np.percentile(run.timings.inference_ms, 95)),
        )
    with lane.load(model.model_path(target), mode) as loaded:
        untimed = Measurement(**dict(model.record.label(target)), size=size, setting=loaded.setting)
        if not is_timed(loaded.setting):
            return untimed
        runner = loaded.runner
        assert isinstance(runner, RemoteRunner)
        first_ms = runner.timed(case, _REPEATS)[1][0]
        times: list[float] = []
        end = time.perf_counter() + _SECONDS
        while time.perf_counter() < end:
            times += runner.timed(case, _REPEATS)[1]
        median, p95 = np.percentile(times, (50, 95)).tolist()
        figures = {"load_ms": loaded.load_ms, "first_ms": first_ms, "median_ms": median}
        return untimed.model_copy(
            update=figures | {"p95_ms": p95, "peak_bytes": runner.added_bytes}
        )
