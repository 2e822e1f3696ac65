"""What was done to an int8 file that failed its gate, and what that cost."""

import math
from collections.abc import Sequence

from toolkit_export.base.records import Record

_MOST_NAMED = 8


class Harm(Record):
    """The outputs' relative error if nothing else were rounded, estimated to first order."""

    layer: str
    weights: float
    activations: float

    def __str__(self) -> str:
        cause = "weights" if self.weights > self.activations else "activations"
        error = 100 * math.hypot(self.weights, self.activations)
        digits = ".0f" if error >= 10 else ".2g"
        return f"{self.layer}: {error:{digits}}%, mostly from its {cause}"


class Repair(Record):
    why: str  # how the file failed when it was wholly in int8
    ranking: list[Harm]  # the most harmful layers of that file
    in_float: list[str]
    float_activations: list[str]  # these keep their 8-bit weights
    judged: int  # how many repairs met the held-out cases, this one included
    plain_size: int  # bytes
    time_to_plain: float | None = None  # ratios on the exporting machine's CPU, in older bundles
    time_to_float32: float | None = None

    def sentences(self, size: int) -> list[str]:
        kept = [
            f"{len(names)} {'layer' if len(names) == 1 else 'layers'} {how} ({_some(names)})"
            for names, how in (
                (self.in_float, "in float"),
                (self.float_activations, "with 8-bit weights between float activations"),
            )
            if names
        ]
        cost = f"The repair makes it {size / self.plain_size:.2f} times as large"
        if self.time_to_plain and self.time_to_float32:
            cost += (
                f"; on the exporting machine's CPU it takes {self.time_to_plain:.2f} times as long "
                f"as plain int8, and {self.time_to_float32:.2f} times as long as float32"
            )
        sentences = [f"Wholly in int8 it failed its gate, so it has {' and '.join(kept)}", cost]
        if self.judged > 1:
            sentences.append(
                f"It is repair number {self.judged} to meet the cases that judged it, so they had "
                "a small part in choosing it"
            )
        return sentences


def describe_ranking(ranking: Sequence[Harm]) -> str:
    heading = "The layers that do most harm, with the error that each alone gives the outputs:"
    return "\n  ".join([heading, *map(str, ranking[:_MOST_NAMED])])


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
