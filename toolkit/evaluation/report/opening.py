"""What a report opens with: the findings in plain sentences, for a reader who skips the tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from toolkit.domain.bands import BANDS
from toolkit.domain.figures import FEWEST_PEOPLE, Estimate, Scores, Summary
from toolkit.evaluation.agreement import FEWEST_COMPARED, Agreement
from toolkit.evaluation.baselines import CHEEK_PIXELS, CONSTANT_COLOUR
from toolkit.evaluation.consistency import Consistency, ConsistencyScores
from toolkit.evaluation.report.changes import describe_changes
from toolkit.evaluation.report.conclusion import Conclusion, conclude
from toolkit.evaluation.report.next_steps import faults_to_mend, next_steps, people_to_add
from toolkit.evaluation.report.tables import REFERENCE
from toolkit.evaluation.report.verdict_text import describe_verdict, listed, persons
from toolkit.evaluation.results import Against, Comparison, Evaluation, Origin
from toolkit.evaluation.summary import SMALL_GROUPS

NOTICE = "What would users notice?"
HOW_FAR = "How far off is it?"
FOR_WHOM = "For whom is it worst?"
SHADE = "Is the right shade among the first three?"
SLIDER = "How often do users see the slider?"

_DELTA_E = "ΔE is the distance between two colours, and a distance of 1 can just be seen."
_INTERVALS = (
    "With each figure is its 95% interval, from resampling people; under 5 people give none."
)
_NO_READINGS = (
    "The manifest has no readings, so these figures compare photos, and are never accuracy."
)

_Slices = Mapping[str, tuple[int, Estimate | None]]  # the people and the ΔE of each band or group


@dataclass(frozen=True)
class Opening:
    headline: str
    reasons: list[str]
    answers: dict[str, str]  # by question
    steps: list[str]
    scope: list[str]  # what was measured
    notes: list[str]  # what a reader of the tables needs to know too
    tone: str = "open"  # the conclusion's


def open_evaluation(result: Evaluation) -> Opening:
    against, notes = result.verdict, [_INTERVALS]
    whose = "either model" if against and not against.old_may_have_seen_them else "the model"
    scope = [
        f"Model: {result.model}.",
        *_origin(result.origin),
        f"Left out: {result.seen_people:,} people ({result.seen_photos:,} photos) whom {whose} "
        f"trained or calibrated on, and {result.photos_without_face:,} photos with no usable face.",
    ]
    if result.summary is None:
        headline = "Without readings, the model's accuracy is unknown."
        if repeat := result.consistency.overall.repeat:
            headline = f"Two photos of one person differ by ΔE {repeat.value:.2f} on average."
        answers = _without_readings(result.consistency, result.agreement)
        scope.append(_NO_READINGS)
    else:
        overall = result.summary.overall
        headline = f"The model is off by ΔE {overall.delta_e.value:.1f} on average."
        answers = _with_readings(result.summary, result.baselines)
        if overall.log_likelihood and not overall.auc:
            notes.append("There is no AUC: it needs photos on both sides of ΔE 1.")
    findings = [headline]
    if against:
        findings = [*_verdict(against, result), *_caveat(against)]
        answers = {NOTICE: " ".join(describe_changes(result, against))} | answers
    conclusion = conclude(result) or Conclusion(findings.pop(0))
    steps = [*next_steps(result)]
    return Opening(
        conclusion.text, [*findings, _DELTA_E], answers, steps, scope, notes, conclusion.tone
    )


def open_comparison(result: Comparison) -> Opening:
    euler = result.methods["euler"]
    errors = {name: method.summary.overall.delta_e.value for name, method in result.methods.items()}
    best = min(errors, key=errors.__getitem__)
    reasons = [
        f"Its error differs by {_likely(euler.excess_error, '+z.1%')} from that of a model with no "
        f"measure of doubt. The best method's is ΔE {errors[best]:.1f} (“{best}”).",
        "The answers below are for euler. The tables have all six methods.",
        _DELTA_E,
    ]
    steps = [*faults_to_mend(euler.summary, result.baselines), *people_to_add(euler.summary)]
    overall = euler.summary.overall
    scope = [
        *_origin(result.origin),
        f"{result.folds}-fold cross-validation by person, of {overall.people:,} people in "
        f"{overall.photos:,} photos; {result.photos_without_face:,} more had no usable face.",
        f"Recipe: {result.recipe}. Epochs: {result.epochs}. Seed: {result.seed}. The methods "
        "none, dropout, sampling-free and constant covariance share one network.",
        f"Times are for one aligned face, with {result.timed_on}.",
    ]
    return Opening(
        f"The method that phones can run, euler, is off by ΔE {errors['euler']:.1f} on average.",
        reasons,
        _with_readings(euler.summary, result.baselines),
        [*steps, "Train the model to ship with toolkit train, whose default method is euler."],
        scope,
        [_INTERVALS],
    )


def _origin(origin: Origin | None) -> Iterator[str]:
    if origin:
        yield f"Manifest: {origin.manifest} (SHA-256 {origin.sha256[:12]}), read on {origin.date}."


def _verdict(against: Against, result: Evaluation) -> Iterator[str]:
    if against.same_colours:
        yield (
            f"It gives the same colours as {against.old_model}: on these photos, their answers are "
            f"ΔE {against.colour_shift:.2f} apart on average."
        )
        return
    repeat = result.consistency.overall.repeat if against.basis == "consistency" else None
    verdict, *reasons = describe_verdict(
        against, against.old_model, repeat.value if repeat else None
    )
    yield f"{verdict} {reasons[0]}"
    yield from reasons[1:]
    if repeat and (new := result.agreement.overall.agreement_l) and (old := against.old_agreement):
        yield (
            "Agreement in L*, which a model cannot gain by ignoring colour, is "
            f"{new.value:z.2f} for the new model and {old.value:z.2f} for the old one."
        )


def _caveat(against: Against) -> Iterator[str]:
    if against.old_may_have_seen_them:
        yield (
            "Whom the old model trained on is not known. If it has seen these people, it looks "
            "better here than it is. Give --against-model its checkpoint to leave them out."
        )


def _with_readings(summary: Summary, baselines: Mapping[str, Summary]) -> dict[str, str]:
    overall = summary.overall
    constant, cheeks = (baselines[b].overall.delta_e.value for b in (CONSTANT_COLOUR, CHEEK_PIXELS))
    slider = _slider(overall.flagged)
    if overall.bar_error is not None:
        slider += (
            " If everybody set it perfectly, the mean error would fall to ΔE "
            f"{overall.bar_error.value:.1f}."
        )
    if overall.bar_reaches is not None:
        slider += f" It reaches far enough in {_likely(overall.bar_reaches, '.0%')} of photos."
    bands, groups = (
        {name: (scores.people, scores.delta_e) for name, scores in part.items()}
        for part in (summary.bands, summary.groups)
    )
    return {
        HOW_FAR: (
            f"In {overall.photos:,} photos of {persons(overall.people)} whom it has never seen, "
            f"its colour is on average ΔE {_likely(overall.delta_e, '.1f')} from the instrument's. "
            f"One colour for everybody would be off by {constant:.1f}, and the photo's "
            f"own cheek colour, corrected to the instrument, by {cheeks:.1f}."
        ),
        FOR_WHOM: " ".join([*_worst_band(bands, measured=True), *_worst_group(groups)]),
        SHADE: _shade(overall),
        SLIDER: slider,
    }


def _without_readings(consistency: Consistency, agreement: Agreement) -> dict[str, str]:
    bands, groups = (
        {name: (found.people, found.repeat) for name, found in part.items()}
        for part in (consistency.bands, consistency.groups)
    )
    worst = [*_worst_band(bands, measured=False), *_worst_group(groups)]
    return {
        HOW_FAR: " ".join([*_steadiness(consistency.overall), *_agreement(agreement)]),
        FOR_WHOM: " ".join([*worst, "These skin tones are the model's own guesses."]),
        SHADE: "That is unknown without instrument readings.",
        SLIDER: _slider(consistency.overall.flagged),
    }


def _steadiness(overall: ConsistencyScores) -> Iterator[str]:
    yield "Nobody was measured, so that is unknown: a model can be steady and wrong."
    if overall.repeat is not None:
        repeat = _likely(overall.repeat, ".2f")
        yield f"Its answers for two photos of one person differ by ΔE {repeat}."
    if overall.spread is not None:
        yield f"It puts people ΔE {overall.spread.value:.1f} from the average person."


def _agreement(agreement: Agreement) -> Iterator[str]:
    if (lightness := agreement.overall.agreement_l) is not None:
        yield (
            f"Its lightness agrees with {REFERENCE[agreement.studio]} at "
            f"{_likely(lightness, 'z.2f')}, where 1 is perfect and 0 is chance."
        )
    elif agreement.overall.people >= FEWEST_COMPARED:
        yield "There is no agreement to measure: the answers, or the photos' skin, do not vary."
    else:
        yield (
            f"To measure whether it reads the skin's colour, give {FEWEST_COMPARED} or more people "
            "two photos each, in different light; or add --studio if all photos share one light."
        )


def _worst_band(bands: _Slices, *, measured: bool) -> Iterator[str]:
    measure = "error" if measured else "difference between two photos"
    ranked = _ranked(bands)
    if len(ranked) < 2:
        yield f"That takes two skin tones with {FEWEST_PEOPLE} or more people each."
    else:
        (best, low), (worst, high) = ranked[0], ranked[-1]
        yield (
            f"For people with {worst} skin, where the {measure} is ΔE {high.value:.1f}, against "
            f"{low.value:.1f} for {best} skin."
        )
        if high.low is None or low.high is None or high.low <= low.high:
            yield "With this few people, that gap may be chance."
    thin = {name: bands.get(name, (0, None)) for name in BANDS if name not in dict(ranked)}
    if thin:
        tones = listed([*thin], "or")
        yield (
            f"There are too few people to judge {tones} skin."
            if measured
            else f"The model put too few people in the {tones} band to judge it."
        )
    higher = [
        f"{name} skin ({error.value:.1f}, from {persons(people)})"
        for name, (people, error) in thin.items()
        if ranked and error is not None and error.value > ranked[-1][1].value
    ]
    if higher:
        yield f"It looks higher still for {listed(higher)}."


def _worst_group(groups: _Slices) -> Iterator[str]:
    ranked = _ranked({name: group for name, group in groups.items() if name != SMALL_GROUPS})
    if len(ranked) > 1:
        yield f"Of your groups, “{ranked[-1][0]}” fares worst, at ΔE {ranked[-1][1].value:.1f}."


def _ranked(slices: _Slices) -> list[tuple[str, Estimate]]:
    """Those with enough people, best first."""
    judged = [(n, e) for n, (people, e) in slices.items() if e and people >= FEWEST_PEOPLE]
    return sorted(judged, key=lambda item: item[1].value)


def _shade(overall: Scores) -> str:
    for share, right in (
        (overall.best_in_first_3, "the one that the manifest names as each person's match"),
        (overall.nearest_in_first_3, "the one nearest to the instrument's reading"),
    ):
        if share is not None:
            return (
                f"In {_likely(share, '.0%')} of photos, before the user touches the slider. The "
                f"right shade here is {right}."
            )
    return "That takes your shade catalogue. Give it with --shades."


def _slider(flagged: Estimate | None) -> str:
    if flagged is None:
        return "Never: this model has no measure of its own doubt."
    return f"In {_likely(flagged, '.0%')} of photos: those where the model says that it is unsure."


def _likely(estimate: Estimate, spec: str) -> str:
    if estimate.low is None or format(estimate.low, spec) == format(estimate.high, spec):
        return format(estimate.value, spec)
    return f"{estimate.value:{spec}} (likely {estimate.low:{spec}} to {estimate.high:{spec}})"
