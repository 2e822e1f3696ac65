"""Which lightness of skin a study covers, and which it lacks."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from toolkit.domain.colour import Floats

Spans = tuple[tuple[float, float], ...]  # of L*, by rising L*

NEIGHBOURS, NEAR = 3, 8.0  # so many people within so much L* cover what lies between them
# Two in a hundred of the skin archive are darker, and four lighter. A study that gets so far is
# taken to cover them too.
DARKEST, LIGHTEST = 35, 66


def covered_by(lab: Floats, people: NDArray[np.object_]) -> Spans:
    """In whole numbers. A stray person or two cover nothing."""
    person = np.unique(people, return_inverse=True)[1]
    lightness = np.sort(np.bincount(person, lab[:, 0]) / np.bincount(person)).round().tolist()
    spans: list[tuple[float, float]] = []
    for low, high in zip(lightness, lightness[NEIGHBOURS - 1 :], strict=False):
        if high - low <= NEAR:
            spans.append((spans.pop()[0] if spans and low <= spans[-1][1] else low, high))
    return tuple(spans)


def lacking(covered: Spans) -> Spans:
    """Empty if all skin is covered."""
    ends = [-math.inf, *(end for span in covered for end in span), math.inf]
    gaps = zip(ends[::2], ends[1::2], strict=True)
    return tuple((low, high) for low, high in gaps if high > DARKEST and low < LIGHTEST)


def depth(covered: Spans, lightness: Floats) -> Floats:
    """How far each L* lies from skin that is lacking. Within such skin, it is negative."""
    distances = [np.maximum(low - lightness, lightness - high) for low, high in lacking(covered)]
    return np.asarray(np.min([np.full(len(lightness), math.inf), *distances], axis=0))


def describe(covered: Spans, offset: Sequence[float]) -> str:
    spans = " and ".join(f"{low:.0f} to {high:.0f}" for low, high in covered)
    if not (gaps := lacking(covered)):
        return f"The study covers L* {spans}, from the darkest skin to the lightest."
    kept = "keeps the starting model's answers"
    if any(offset):
        kept += " plus an offset of L*a*b* " + ", ".join(f"{part:+z.1f}" for part in offset)
    if not covered:
        return f"No {NEIGHBOURS} of the study's people are alike in L*, so all skin {kept}."
    return f"The study covers only L* {spans}. Skin {name_gaps(gaps)} {kept}."


def name_gaps(gaps: Spans) -> str:
    def name(low: float, high: float) -> str:
        if math.isinf(low):
            return "of any L*" if math.isinf(high) else f"below L* {high:.0f}"
        return f"above L* {low:.0f}" if math.isinf(high) else f"from L* {low:.0f} to {high:.0f}"

    return " or ".join(name(*gap) for gap in gaps)
