"""Limits on a model's figures, so that a faithfully exported bad model does not pass CI."""

from toolkit.domain.bands import BANDS
from toolkit.domain.figures import FEWEST_PEOPLE, Summary
from toolkit.domain.verdicts import Verdicts
from toolkit.evaluation.consistency import Consistency
from toolkit.evaluation.metrics import PERCEPTIBLE
from toolkit.evaluation.paired import fewest_people, more_people
from toolkit.evaluation.results import Gate
from toolkit.settings import Requirements
from toolkit_export.bundle.verdict import Finding

_NO_READINGS = "It needs instrument readings. Give a manifest with L, a and b."
_MEASURES = {
    "--max-error": "mean ΔE",
    "--max-band-gap": "the worst band's ΔE above the best band's",
    "--min-coverage": "the shortfall in 90% coverage",
    "--max-repeat": "mean ΔE between two photos of one person",
    "--no-worse-than": "the largest rise in ΔE that is not ruled out",
}

_Measured = tuple[float | None, str, *tuple[str, ...]]  # a figure or None, in words, and faults


def judge(
    summary: Summary | None,
    limits: Requirements,
    consistency: Consistency | None = None,
    verdicts: Verdicts | None = None,
) -> list[Gate]:
    """One result for each limit that is set. There is no `summary` without readings."""
    gates = [
        _gate(option, limit, *((None, _NO_READINGS) if summary is None else measure(summary)))
        for option, limit, measure in (
            ("--max-error", limits.max_error, _error),
            ("--max-band-gap", limits.max_band_gap, _band_gap),
            ("--min-coverage", limits.min_coverage, _coverage),
        )
        if limit is not None
    ]
    if limits.max_repeat is not None:
        gates.append(_gate("--max-repeat", limits.max_repeat, *_repeat(consistency)))
    if (margin := limits.no_worse_than) is not None:
        gates.append(_gate("--no-worse-than", margin, *_loss(verdicts, margin)))
    return gates


def _gate(option: str, limit: float, value: float | None, detail: str, *faults: str) -> Gate:
    gate = Gate(option=option, limit=limit, value=value, detail=" ".join([detail, *faults]))
    if value is None:
        return gate.model_copy(update={"why_not_run": detail})
    held, most = (limit - value, 0.0) if option.startswith("--min") else (value, limit)
    finding = Finding(output="lab", measure=_MEASURES[option], value=held, limit=most)
    return gate.model_copy(update={"findings": [finding], "faults": [*faults]})


def _error(summary: Summary) -> _Measured:
    error = summary.overall.delta_e.value
    return error, f"The mean ΔE is {error:.3f}."


def _band_gap(summary: Summary) -> _Measured:
    """A band of very few people shows who they are, not how the model treats their skin tone."""
    people = {band: summary.bands[band].people if band in summary.bands else 0 for band in BANDS}
    errors = {b: summary.bands[b].delta_e.value for b in BANDS if people[b] >= FEWEST_PEOPLE}
    thin = ", ".join(f"{band} ({people[band]})" for band in BANDS if band not in errors)
    unjudged = f" Not judged, with under {FEWEST_PEOPLE} people: {thin}." if thin else ""
    if len(errors) < 2:
        return None, f"It needs two bands to compare. Add people of other skin tones.{unjudged}"
    worst, best = max(errors, key=errors.__getitem__), min(errors, key=errors.__getitem__)
    gap = errors[worst] - errors[best]
    detail = f"The gap is {gap:.3f}: ΔE {errors[worst]:.2f} ({worst}), {errors[best]:.2f} ({best})."
    return gap, detail + unjudged


def _coverage(summary: Summary) -> _Measured:
    if (share := summary.overall.coverage_90) is None:
        return None, "This model gives no covariance. Train one that does, such as --method euler."
    return share.value, f"The 90% ellipsoid holds {share.value:.1%} of the measured colours."


def _repeat(consistency: Consistency | None) -> _Measured:
    """A constant repeats perfectly, so the model must also tell people apart."""
    if consistency is None or (repeat := consistency.overall.repeat) is None:
        return None, "Nobody has two different photos. Add some."
    if (spread := consistency.overall.spread) is None:
        return None, "With one person, a steady model cannot be told from a constant. Add people."
    detail = (
        f"Two photos of one person differ by ΔE {repeat.value:.3f}, and the spread between people "
        f"is {spread.value:.3f}."
    )
    constant = f"Under {PERCEPTIBLE:g}, the model gives everybody all but the same colour."
    return repeat.value, detail, *([constant] if spread.value < PERCEPTIBLE else [])


def _loss(verdicts: Verdicts | None, margin: float) -> _Measured:
    """Non-inferiority: the whole interval lies within the margin, and no band's lies beyond it."""
    if verdicts is None:
        return None, "It needs a model to compare with. Give --against."
    overall, change = verdicts.overall, verdicts.overall.change
    if verdicts.obstacle and overall.verdict == "worse":
        return change.value, "The new model is all but a constant.", verdicts.obstacle
    if change.high is None:
        return None, verdicts.obstacle or f"It needs {fewest_people()} people or more. Add some."
    detail = f"The change in ΔE is {change:+z.2f}."
    if change.value < margin < change.high:
        more = max(1, more_people(change, overall.people, margin - change.value))
        detail += f" That does not rule out a larger loss; about {more:,} more people might."
    faults = [
        f"For {name} skin it is {band.change:+.2f}, clearly past the limit."
        for name, band in verdicts.bands.items()
        if band.change.is_above(margin)
    ]
    return change.high, detail, *faults
