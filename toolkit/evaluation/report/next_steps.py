"""What a team should do about an evaluation, beyond its conclusion. The most pressing is first."""

from collections.abc import Iterator, Mapping

from toolkit.domain.bands import BANDS
from toolkit.domain.figures import FEWEST_PEOPLE, Summary
from toolkit.evaluation.baselines import CHEEK_PIXELS, CONSTANT_COLOUR
from toolkit.evaluation.metrics import PERCEPTIBLE
from toolkit.evaluation.report.verdict_text import listed
from toolkit.evaluation.results import Evaluation

_LEAST_COVERAGE = 0.85  # of the 90% ellipsoid
_MOST_FLAGGED = 0.4  # twice the default flag rate

_TUNE = "Fine-tuning on measured people (toolkit train --init) may mend that."


def next_steps(result: Evaluation) -> Iterator[str]:
    against = result.verdict
    failed = [gate.option for gate in result.gates if gate.status == "failed"]
    if against and "--no-worse-than" in failed:
        verdicts = {one.verdict for one in (against.overall, *against.bands.values())}
        if against.overall.more_people == 0 and "worse" not in verdicts:
            yield "Raise --no-worse-than if so small a loss does not matter."
    if result.summary is None:
        yield "Measure some of these people with an instrument, to learn its accuracy."
        return
    if not (result.gates or against):
        yield "Decide whether this error is small enough for your shades."
    yield from faults_to_mend(result.summary, result.baselines)
    if not (against and against.same_colours):
        yield from people_to_add(result.summary)


def faults_to_mend(summary: Summary, baselines: Mapping[str, Summary]) -> Iterator[str]:
    """Each fault is named only if its whole interval shows it, but for losing to a baseline."""
    overall, faults = summary.overall, []
    rivals = {CONSTANT_COLOUR: "one colour for everybody", CHEEK_PIXELS: "corrected cheek colour"}
    error = overall.delta_e.value
    if lost := [text for b, text in rivals.items() if baselines[b].overall.delta_e.value <= error]:
        faults.append(f"does no better than {listed(lost, 'or')}")
    bias = overall.lightness_bias
    if bias.is_above(PERCEPTIBLE) or bias.is_below(-PERCEPTIBLE):
        way = "lighter" if bias.value > 0 else "darker"
        faults.append(f"reads skin {abs(bias.value):.1f} {way} than your instrument, in L*")
    if overall.coverage_90 and overall.coverage_90.is_below(_LEAST_COVERAGE):
        faults.append("is surer than it should be")
    elif overall.flagged and overall.flagged.is_above(_MOST_FLAGGED):
        faults.append("shows the slider very often")
    if faults:
        yield f"The model {listed(faults)}. {_TUNE}"


def people_to_add(summary: Summary) -> Iterator[str]:
    people = {band: summary.bands[band].people if band in summary.bands else 0 for band in BANDS}
    high = summary.overall.delta_e.high
    if high and (weak := [b for b, s in summary.bands.items() if s.delta_e.is_above(high)]):
        yield f"Train on more people with {listed(weak)} skin, where it clearly errs more."
    if thin := [band for band in BANDS if people[band] < FEWEST_PEOPLE]:
        yield f"Measure more people with {listed(thin)} skin before you rely on it for them."
