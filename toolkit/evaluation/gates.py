"""Limits on a model's figures, so that a faithfully exported bad model does not pass CI."""

import math
from dataclasses import dataclass
from typing import Literal

from export.base.errors import GateError, InputError, UnavailableError
from toolkit.domain.bands import BANDS
from toolkit.domain.figures import FEWEST_PEOPLE, Summary
from toolkit.evaluation.consistency import Consistency
from toolkit.evaluation.metrics import PERCEPTIBLE
from toolkit.evaluation.results import Gate

_NO_READINGS = "It needs instrument readings. Give a manifest with L, a and b."


@dataclass(frozen=True)
class Limits:
    """Each applies to the measured figure, not to an end of its interval."""

    max_error: float | None = None  # mean ΔE
    max_band_gap: float | None = None  # mean ΔE of the worst band minus that of the best
    min_coverage: float | None = None  # of the 90% ellipsoid, 0-1
    max_repeat: float | None = None  # mean ΔE between two photos of one person

    def __post_init__(self) -> None:
        for option, limit in (
            ("--max-error", self.max_error),
            ("--max-band-gap", self.max_band_gap),
            ("--max-repeat", self.max_repeat),
        ):
            if limit is not None and not 0 <= limit < math.inf:
                raise InputError(f"{option} is {limit:g}. Give a ΔE of 0 or more, such as 4.5.")
        if self.min_coverage is not None and not 0 <= self.min_coverage <= 1:
            raise InputError(
                f"--min-coverage is {self.min_coverage:g}. Give a share from 0 to 1, such as 0.85."
            )


def judge(
    summary: Summary | None, limits: Limits, consistency: Consistency | None = None
) -> list[Gate]:
    """One result for each limit that is set. There is no `summary` without readings."""
    gates = [
        _not_run(option, limit, _NO_READINGS) if summary is None else gate(summary, limit)
        for option, limit, gate in (
            ("--max-error", limits.max_error, _error_gate),
            ("--max-band-gap", limits.max_band_gap, _band_gap_gate),
            ("--min-coverage", limits.min_coverage, _coverage_gate),
        )
        if limit is not None
    ]
    if limits.max_repeat is not None:
        gates.append(_repeat_gate(consistency, limits.max_repeat))
    return gates


def enforce(gates: list[Gate]) -> None:
    """Raise unless every gate passed."""
    for status, error in ("failed", GateError), ("not run", UnavailableError):
        if lines := [str(gate) for gate in gates if gate.status == status]:
            raise error("\n".join(lines))


def _error_gate(summary: Summary, limit: float) -> Gate:
    error = summary.overall.delta_e.value
    return _measured("--max-error", limit, error, error <= limit, f"The mean ΔE is {error:.3f}.")


def _band_gap_gate(summary: Summary, limit: float) -> Gate:
    """A band of very few people shows who they are, not how the model treats their skin tone."""
    people = {band: summary.bands[band].people if band in summary.bands else 0 for band in BANDS}
    errors = {b: summary.bands[b].delta_e.value for b in BANDS if people[b] >= FEWEST_PEOPLE}
    thin = ", ".join(f"{band} ({people[band]})" for band in BANDS if band not in errors)
    unjudged = f" Not judged, with under {FEWEST_PEOPLE} people: {thin}." if thin else ""
    if len(errors) < 2:
        detail = f"It needs two bands to compare. Add people of other skin tones.{unjudged}"
        return _not_run("--max-band-gap", limit, detail)
    worst, best = max(errors, key=errors.__getitem__), min(errors, key=errors.__getitem__)
    gap = errors[worst] - errors[best]
    detail = f"The gap is {gap:.3f}: ΔE {errors[worst]:.2f} ({worst}), {errors[best]:.2f} ({best})."
    return _measured("--max-band-gap", limit, gap, gap <= limit, detail + unjudged)


def _coverage_gate(summary: Summary, limit: float) -> Gate:
    if summary.overall.coverage_90 is None:
        detail = "This model gives no covariance. Train one that does, such as --method euler."
        return _not_run("--min-coverage", limit, detail)
    share = summary.overall.coverage_90.value
    detail = f"The 90% ellipsoid holds {share:.1%} of the measured colours."
    return _measured("--min-coverage", limit, share, share >= limit, detail)


def _repeat_gate(consistency: Consistency | None, limit: float) -> Gate:
    """A constant repeats perfectly, so the model must also tell people apart."""
    if consistency is None or (repeat := consistency.overall.repeat) is None:
        return _not_run("--max-repeat", limit, "Nobody has two different photos. Add some.")
    if (spread := consistency.overall.spread) is None:
        detail = "With one person, a steady model cannot be told from a constant. Add people."
        return _not_run("--max-repeat", limit, detail)
    detail = (
        f"Two photos of one person differ by ΔE {repeat.value:.3f}, and the spread between people "
        f"is {spread.value:.3f}."
    )
    varies = spread.value >= PERCEPTIBLE
    if not varies:
        detail += f" Under {PERCEPTIBLE:g}, the model gives everybody all but the same colour."
    return _measured("--max-repeat", limit, repeat.value, varies and repeat.value <= limit, detail)


def _measured(option: str, limit: float, value: float, met: bool, detail: str) -> Gate:
    status: Literal["passed", "failed"] = "passed" if met else "failed"
    return Gate(option=option, limit=limit, value=value, status=status, detail=detail)


def _not_run(option: str, limit: float, detail: str) -> Gate:
    return Gate(option=option, limit=limit, value=None, status="not run", detail=detail)
