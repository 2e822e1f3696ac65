"""The one thing that a report concludes, from its gates and its verdict on the old model."""

from dataclasses import dataclass
from typing import Literal

from toolkit.domain.figures import Estimate
from toolkit.evaluation.report.changes import old_and_new
from toolkit.evaluation.report.verdict_text import listed
from toolkit.evaluation.results import Against, Evaluation

NOTICED = 0.05  # a change in a share of photos


@dataclass(frozen=True)
class Conclusion:
    text: str
    tone: Literal["go", "stop", "open"] = "open"


def conclude(result: Evaluation) -> Conclusion | None:
    """None if there is nothing to decide: no gate was missed, and there is no old model."""
    if missed := [gate.option for gate in result.gates if gate.status != "passed"]:
        return Conclusion(f"Do not ship it yet: it has not passed {listed(missed)}.", "stop")
    against = result.verdict
    if against is None:
        return None
    if against.same_colours:
        return _by_doubt(result, "the colours are the same") or Conclusion(
            "Either model will do: the colours are the same."
        )
    return _by_agreement(result, against) or _by_loss(result, against) or _by_gain(result, against)


def _by_agreement(result: Evaluation, against: Against) -> Conclusion | None:
    """Steadiness alone does not choose a model that agrees less with the skin in the photos."""
    new, old = result.agreement.overall.agreement_l, against.old_agreement
    if against.basis == "accuracy" or new is None or old is None:
        return None
    if (_losers(against) or against.overall.verdict == "worse") and new.is_above(old.value):
        steadier, other = "old", "new"
    elif against.overall.verdict == "better" and new.is_below(old.value):
        steadier, other = "new", "old"
    else:
        return None
    return Conclusion(
        f"Let readings decide: the {steadier} model is steadier, but the {other} one agrees better."
    )


def _by_loss(result: Evaluation, against: Against) -> Conclusion | None:
    if against.overall.verdict == "worse":
        loss = "worse"
    elif losers := _losers(against):
        loss = f"worse for {listed(losers)} skin"
    else:
        return None
    if _has_margin(result):
        return Conclusion(f"The new model is {loss}, by no more than --no-worse-than lets pass.")
    return Conclusion(f"Keep the old model: the new one is {loss}.", "stop")


def _by_gain(result: Evaluation, against: Against) -> Conclusion:
    labelled = against.basis == "accuracy"
    if against.overall.verdict == "better":
        if labelled:
            return Conclusion("Prefer the new model to the old one.", "go")
        return Conclusion("The new model is the steadier one. Prefer it if readings bear that out.")
    if against.obstacle:
        return Conclusion("Compare the two models on people with readings.")
    if against.overall.more_people != 0 and not _has_margin(result):
        return Conclusion("Keep the old model for now, and compare again with more people.")
    if not labelled:
        return Conclusion("Let readings decide: the new model is about as steady as the old one.")
    return _by_doubt(result, "the errors are alike") or Conclusion(
        "Either model will do for people like these."
    )


def _by_doubt(result: Evaluation, alike: str) -> Conclusion | None:
    """Between models whose colours are as good, by their doubt. None if that is alike too."""
    if coverage := _moved(result, "coverage_90"):
        old, new = map(_misjudgement, coverage)
        # A wide interval hides a fault, so the model that is preferred must also lie nearer.
        gain = abs(coverage[0].value - 0.9) - abs(coverage[1].value - 0.9)
        if old and not new and gain > 0:
            return Conclusion(f"Prefer the new model: {alike}, and the old one is {old}.", "go")
        if new and not old and gain < 0:
            return Conclusion(f"Keep the old model: {alike}, and the new one is {new}.", "stop")
        if old and new and old != new:
            return Conclusion(
                f"Neither model knows its error: {alike}, but the new one is {new} and the old "
                f"one {old}."
            )
    if rates := _moved(result, "flagged"):
        before, after = (f"{rate.value:.0%}" for rate in rates)
        return Conclusion(
            f"Choose by the slider: {alike}, but {after} of photos get it instead of {before}."
        )
    if coverage:
        way = "less" if coverage[1].value < coverage[0].value else "more"
        return Conclusion(f"Choose by coverage: {alike}, but the new model allows for {way} error.")
    return None


def _moved(result: Evaluation, share: str) -> tuple[Estimate, Estimate] | None:
    pair = old_and_new(result, share)
    return pair if pair and abs(pair[1].value - pair[0].value) >= NOTICED else None


def _misjudgement(coverage: Estimate) -> str | None:
    """How a model misjudges its own error, if the whole interval of its 90% coverage shows that."""
    if coverage.is_below(0.9 - NOTICED):
        return "too sure"
    return "too unsure" if coverage.is_above(0.9 + NOTICED) else None


def _losers(against: Against) -> list[str]:
    return [name for name, band in against.bands.items() if band.verdict == "worse"]


def _has_margin(result: Evaluation) -> bool:
    return any(gate.option == "--no-worse-than" for gate in result.gates)
