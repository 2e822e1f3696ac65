"""Latency gates: a budget in milliseconds, and a comparison with an earlier bundle."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from toolkit_export.base.batches import Array, Named
from toolkit_export.base.console import track
from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.bundle.folder import Bundle, BundledModel
from toolkit_export.bundle.verdict import FileLabel, Finding, Setting, Verdict
from toolkit_export.check.profile import slower, slowest
from toolkit_export.check.reports.report import LatencyVerdict
from toolkit_export.formats import Driver, Target
from toolkit_export.formats.runner import Runner
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.lanes.host import HostLane
from toolkit_export.run.lanes.lane import is_timed
from toolkit_export.run.results import Timings
from toolkit_export.run.runners.host import RuntimeRefusal, open_runner

UNTIMED = "An emulated or interpreted run has no latency; time that file on a device."

_ROUNDS = 11  # each loads both files afresh, since where a model lands in memory shifts its time
_SECONDS_PER_ROUND = 0.1
_FEWEST_PAIRS = 6
_WARM_UP = 3


def against_budget(
    model: BundledModel, verdict: Verdict, timings: Timings | None, limit_ms: float
) -> LatencyVerdict:
    """Hold a run's median to the budget."""
    place = verdict.model_dump(include={*FileLabel.model_fields, "lane", "setting"})
    if not (setting := verdict.setting):
        return LatencyVerdict(**place, why_not_run="A run gave no times.")
    if not is_timed(setting):
        return LatencyVerdict(**place, why_not_run=UNTIMED, has_latency=False)
    if timings is None:
        return LatencyVerdict(**place, why_not_run=f"The run on {setting.device} has no timings.")
    median = float(np.median(timings.inference_ms))
    causes = []
    if median > limit_ms and (setting.lane, setting.device) == (HostLane.name, this_machine()):
        drivers = {driver.accelerator: driver for driver in HostLane().drivers(verdict.target)}
        driver = drivers.get(setting.accelerator)
        causes = _causes(slowest, model, verdict.target, driver) if driver else []
    return LatencyVerdict(
        **place,
        causes=causes,
        cases=len(timings.inference_ms),
        findings=[Finding(output="latency", measure="median in ms", value=median, limit=limit_ms)],
        median_ms=median,
    )


def _causes(finding: Callable[..., list[str]], *arguments: object) -> list[str]:
    """The gate's verdict stands even if the file cannot be profiled."""
    try:
        return finding(*arguments)
    except RuntimeRefusal as error:
        return [str(error)]


def require_comparable(bundle: Bundle, baseline: Bundle, targets: Sequence[Target]) -> None:
    if not set(targets) & set(baseline.record.files):
        raise InputError(
            f"The baseline {baseline.folder} has no {' or '.join(targets)} file to compare with. "
            "Export it for the same target."
        )


def against_baseline(
    model: BundledModel, baseline: BundledModel | None, target: Target, max_slowdown: float
) -> Iterator[LatencyVerdict]:
    """Time the two models' files in turns on this machine, so that its noise falls on both."""
    lane, file = HostLane(), model.record.label(target)
    verdict = partial(LatencyVerdict, **dict(file), lane=lane.name)
    drivers = [driver for driver in lane.drivers(target) if driver.execution == "native"]
    if not drivers:
        yield verdict(why_not_run=UNTIMED, has_latency=False)
        return
    if not baseline or target not in baseline.record.files:
        lacking = f"{file.model} {target}".lstrip()
        why = f"The baseline has no {lacking} file. Export that too, or choose a --target."
        yield verdict(why_not_run=why)
        return
    sides = [(side.model_path(target), side.first_case()) for side in (model, baseline)]
    for driver in drivers:
        try:
            setting, rounds = _rounds(lane, driver, sides)
        except UnavailableError as error:
            yield verdict(why_not_run=str(error))
        except RuntimeRefusal as error:
            yield verdict(faults=[str(error)])
        else:
            ratio = Finding(
                output="latency",
                measure="ratio to the baseline",
                value=slowdown(rounds),
                limit=1 + max_slowdown / 100,
            )
            pairs = np.concatenate(rounds)
            now, before = np.median(pairs, axis=0).tolist()
            yield verdict(
                setting=setting,
                cases=len(pairs),
                findings=[ratio],
                causes=[] if ratio.passed else _causes(slower, model, baseline, target, driver),
                median_ms=now,
                baseline_ms=before,
            )


def median_times(paths: Sequence[Path], case: Named) -> list[float]:
    """Each file's milliseconds on one CPU thread, from one round in turns."""
    times: list[float] = np.median(_in_turns([(open_runner(p), case) for p in paths]), 0).tolist()
    return times


def slowdown(rounds: Sequence[Array]) -> float:
    """From each round's (pairs, 2) times, new then old: the median of the rounds' median ratios."""
    return float(np.median([np.median(pairs[:, 0] / pairs[:, 1]) for pairs in rounds]))


def _rounds(
    lane: HostLane, driver: Driver, sides: Sequence[tuple[Path, Named]]
) -> tuple[Setting, list[Array]]:
    rounds = []
    for number in track(range(_ROUNDS), "Timing against the baseline"):
        order = -1 if number % 2 else 1  # neither file is always loaded first, or run first
        (first_path, first_case), (second_path, second_case) = sides[::order]
        with lane.load(first_path, driver) as first, lane.load(second_path, driver) as second:
            pairs = _in_turns([(first.runner, first_case), (second.runner, second_case)])
        rounds.append(pairs[:, ::order])
    return first.setting, rounds


def _in_turns(players: Sequence[tuple[Runner, Named]]) -> Array:
    """(turns, players) ms. Each timed inference follows one of its own, to warm the caches."""
    for runner, case in players:
        runner.timed(case, _WARM_UP)
    pairs: list[list[float]] = []
    end = time.perf_counter() + _SECONDS_PER_ROUND
    while len(pairs) < _FEWEST_PAIRS or time.perf_counter() < end:
        pairs.append([runner.timed(case, 2)[1][-1] for runner, case in players])
    return np.array(pairs)
