"""What a team should do about an evaluation, the most pressing first."""

from collections.abc import Iterator, Mapping

from toolkit.domain.bands import BANDS
from toolkit.domain.figures import FEWEST_PEOPLE, Estimate, Summary
from toolkit.evaluation.baselines import CHEEK_PIXELS, CONSTANT_COLOUR
from toolkit.evaluation.metrics import PERCEPTIBLE
from toolkit.evaluation.report.verdict_text import listed
from toolkit.evaluation.results import Against, Evaluation

_LEAST_COVERAGE = 0.85  # of the 90% ellipsoid
_MOST_FLAGGED = 0.4  # twice the default flag rate

_TUNE = "Fine-tuning on measured people (toolkit train --init) may mend that."


def next_steps(result: Evaluation) -> list[str]:
    steps = []
    if missed := [gate.option for gate in result.gates if gate.status != "passed"]:
        steps.append(f"Do not ship it yet: it has not passed {listed(missed)}.")
    if result.verdict is not None:
        steps.append(_choice(result.verdict, result))
    if result.summary is None:
        return [*steps, "Measure some of these people with an instrument, to learn its accuracy."]
    if not steps:
        steps.append("Decide whether this error is small enough for your shades.")
    return [*steps, *steps_for_accuracy(result.summary, result.baselines)]


def steps_for_accuracy(summary: Summary, baselines: Mapping[str, Summary]) -> Iterator[str]:
    """Each fault is named only if its whole interval shows it, but for losing to a baseline."""
    overall, faults = summary.overall, []
    rivals = {CONSTANT_COLOUR: "one colour for everybody", CHEEK_PIXELS: "corrected cheek colour"}
    error = overall.delta_e.value
    if lost := [text for b, text in rivals.items() if baselines[b].overall.delta_e.value <= error]:
        faults.append(f"does no better than {listed(lost, 'or')}")
    bias = overall.lightness_bias
    if _above(bias, PERCEPTIBLE) or _below(bias, -PERCEPTIBLE):
        way = "lighter" if bias.value > 0 else "darker"
        faults.append(f"reads skin {abs(bias.value):.1f} {way} than your instrument, in L*")
    if _below(overall.coverage_90, _LEAST_COVERAGE):
        faults.append("is surer than it should be")
    elif _above(overall.flagged, _MOST_FLAGGED):
        faults.append("shows the slider very often")
    if faults:
        yield f"The model {listed(faults)}. {_TUNE}"
    people = {band: summary.bands[band].people if band in summary.bands else 0 for band in BANDS}
    if overall.delta_e.high is not None:
        weak = [b for b, s in summary.bands.items() if _above(s.delta_e, overall.delta_e.high)]
        if weak:
            yield f"Train on more people with {listed(weak)} skin, where it clearly errs more."
    if thin := [band for band in BANDS if people[band] < FEWEST_PEOPLE]:
        yield f"Measure more people with {listed(thin)} skin before you rely on it for them."


def _choice(verdicts: Against, result: Evaluation) -> str:
    losers = [name for name, band in verdicts.bands.items() if band.verdict == "worse"]
    new, old = result.agreement.overall.agreement_l, verdicts.old_agreement
    if result.summary is None and old:
        if (losers or verdicts.overall.verdict == "worse") and _above(new, old.value):
            return "The old model is steadier, but the new one agrees better. Let readings decide."
        if verdicts.overall.verdict == "better" and _below(new, old.value):
            return "The new model is steadier, but the old one agrees better. Let readings decide."
    if verdicts.overall.verdict == "worse":
        return "Keep the old model."
    if losers:
        return f"Keep the old model until the new one is no worse for {listed(losers)} skin."
    if verdicts.overall.verdict == "better":
        if result.summary is None:
            return "The new model is the steadier one. Prefer it if readings bear that out."
        return "Prefer the new model to the old one."
    if verdicts.obstacle:
        return "Compare the two models on people with readings."
    gate = next((gate.status for gate in result.gates if gate.option == "--no-worse-than"), None)
    if gate == "failed" and verdicts.overall.more_people == 0:
        return "Keep the old model, or raise --no-worse-than if so small a loss does not matter."
    if gate == "passed" or verdicts.overall.more_people == 0:
        if result.summary is None:
            return "The new model is about as steady as the old one. Let readings decide."
        return "Either model will do for people like these."
    return "Keep the old model for now, and compare again with more people."


def _above(estimate: Estimate | None, limit: float) -> bool:
    return estimate is not None and estimate.low is not None and estimate.low > limit


def _below(estimate: Estimate | None, limit: float) -> bool:
    return estimate is not None and estimate.high is not None and estimate.high < limit
