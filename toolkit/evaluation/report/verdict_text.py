"""The verdict between two models, in sentences."""

from collections.abc import Iterator, Sequence

from toolkit.domain.bands import BANDS
from toolkit.domain.verdicts import Difference, Verdicts
from toolkit.evaluation.paired import WORTH_FINDING, fewest_people


def describe_verdict(verdicts: Verdicts, old_name: str, repeat: float | None = None) -> list[str]:
    """The verdict itself comes first. Given the new model's `repeat`, it is one on steadiness."""
    overall, labelled = verdicts.overall, repeat is None
    by = "" if labelled else ", judged by consistency alone"
    headline = {
        "better": f"Better than {old_name}{by}.",
        "worse": f"Worse than {old_name}{by}.",
        "cannot tell": f"Cannot tell whether it is better or worse than {old_name}{by}.",
    }[overall.verdict]
    if overall.verdict == "cannot tell" and overall.more_people == 0:
        headline = f"Cannot tell it from {old_name} by its {'error' if labelled else 'steadiness'}."
    if verdicts.obstacle:
        return [headline, verdicts.obstacle]
    paragraphs = [_figures(overall, repeat), *_open_question(overall)], _bands(verdicts, labelled)
    return [headline, *filter(None, map(" ".join, paragraphs))]


def listed(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def persons(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"


def _figures(overall: Difference, repeat: float | None) -> str:
    figures = f"the new model is off by ΔE {overall.new:.2f} and the old one by {overall.old:.2f}"
    true_change = "The true change"
    if repeat is not None:
        figures = (
            f"two answers for one person differ by ΔE {repeat:.2f} with the new model and by "
            f"{overall.old:.2f} with the old one"
        )
        true_change = "With both scaled to set people equally far apart, the true change"
    change = overall.change
    text = f"On the same photos of {persons(overall.people)}, {figures}."
    if change.low is None:
        return text
    return f"{text} {true_change} is very likely {change.low:+z.2f} to {change.high:+z.2f}."


def _open_question(overall: Difference) -> Iterator[str]:
    if overall.verdict != "cannot tell":
        return
    if overall.more_people is None:
        yield f"A verdict takes at least {fewest_people()} people, and usually dozens."
    elif overall.more_people == 0:
        yield "That is too small to matter, so more people are not needed overall."
    else:
        size = max(abs(overall.change.value), WORTH_FINDING)
        more = persons(overall.more_people).replace(" ", " more ")
        yield f"About {more} would settle it, if the true difference is ΔE {size:.2f} or more."


def _bands(verdicts: Verdicts, labelled: bool) -> Iterator[str]:
    bands = {name: verdicts.bands[name] for name in BANDS if name in verdicts.bands}
    for word in "worse", "better":
        found = {name: band.change for name, band in bands.items() if band.verdict == word}
        if found:
            sizes = [f"{name} skin ({change.value:+.2f})" for name, change in found.items()]
            yield f"It is {word} for {listed(sizes)}."
    undecided = {n: band.more_people for n, band in bands.items() if band.verdict == "cannot tell"}
    if small := [name for name, more in undecided.items() if more == 0]:
        yield f"For {listed(small)} skin, any difference is too small to matter."
    if wanted := [f"{more:,} with {name} skin" for name, more in undecided.items() if more]:
        yield f"To settle it for single skin tones, add about this many people: {listed(wanted)}."
    if absent := [name for name in BANDS if name not in bands]:
        tones = listed(absent, "or")
        yield (
            f"Nobody here has {tones} skin."
            if labelled
            else f"The models put nobody in the {tones} band."
        )
