"""What users would notice if the new model took the old one's place, better or not."""

from collections.abc import Iterator

from toolkit.domain.figures import Estimate
from toolkit.evaluation.results import Against, Evaluation

_SENTENCES = {
    "flagged": "The slider appears in {} of photos, {}.",
    "bar_reaches": "It reaches far enough in {} of photos, {}.",
    "coverage_90": "The range that should hold 90% of readings holds {} of them, {}.",
}


def old_and_new(result: Evaluation, share: str) -> tuple[Estimate, Estimate] | None:
    """None unless both models have that share. A model without doubt flags no photo."""
    if result.verdict is None or result.verdict.old_shares is None:
        return None
    old = result.verdict.old_shares.get(share)
    new = dict((result.summary or result.consistency).overall).get(share)
    if share == "flagged":
        old, new = old or Estimate(value=0), new or Estimate(value=0)
    return (old, new) if old and new else None


def describe_changes(result: Evaluation, against: Against) -> Iterator[str]:
    if against.same_colours:
        yield "Their colours stay the same."
    else:
        yield f"A photo's colour moves by ΔE {against.colour_shift:.1f} on average."
        if result.summary is None:
            yield "Without readings, nothing says which is nearer to the truth."
        if result.upgrade and (shade := result.upgrade.overall.shade_changed):
            yield f"Another shade comes first in {shade.value:.0%} of photos."
    for share, sentence in _SENTENCES.items():
        if pair := old_and_new(result, share):
            old, new = (f"{one.value:.0%}" for one in pair)
            way = "up" if pair[1].value > pair[0].value else "down"
            yield sentence.format(new, "as before" if old == new else f"{way} from {old}")
