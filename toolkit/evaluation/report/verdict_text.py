"""The verdict between two models, in sentences."""

from collections.abc import Iterator, Sequence

from toolkit.domain.bands import BANDS
from toolkit.domain.verdicts import Difference, Verdicts
from toolkit.evaluation.paired import WORTH_FINDING, fewest_people


def describe_verdict(verdicts: Verdicts, old_name: str, *, labelled: bool = True) -> list[str]:
    """The verdict itself comes first. Without readings, it is one on steadiness."""
    overall = verdicts.overall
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
    paragraphs = [_figures(overall, labelled), *_open_question(overall)], [*_bands(verdicts)]
    return [headline, *(" ".join(sentences) for sentences in paragraphs if sentences)]


def listed(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def persons(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"


def _figures(overall: Difference, labelled: bool) -> str:
    figures = f"the new model is off by ΔE {overall.new:.2f} and the old one by {overall.old:.2f}"
    if not labelled:
        figures = (
            f"two answers for one person differ by ΔE {overall.old:.2f} with the old model, and by "
            f"{overall.new:.2f} with the new one when it is scaled to set people as far apart"
        )
    change = overall.change
    text = f"On the same photos of {persons(overall.people)}, {figures}."
    if change.low is None:
        return text
    return f"{text} The true change is very likely {change.low:+z.2f} to {change.high:+z.2f}."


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


def _bands(verdicts: Verdicts) -> Iterator[str]:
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
        yield f"Nobody here has {listed(absent, 'or')} skin."
