"""The face finder's parity gates: a file finds the faces that PyTorch finds, in the same places.

Each output is judged where the search reads it. Eyes mean nothing in a view without a face.
"""

from dataclasses import dataclass

import numpy as np
from toolkit_export.base.batches import Array, Arrays
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import Limit, largest, none_of, spread
from toolkit_export.contract import Precision

from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE
from toolkit.domain.finder_contract import VIEW_EYES
from toolkit.photos.finding import MAX_COVERED, MIN_FACE, MIN_HOPE, MIN_SCORE

# Pixels of the skin model's crop to one of a close-up.
_CROP_PIXELS = SIZE * (RIGHT_EYE[0] - LEFT_EYE[0]) / abs(VIEW_EYES[1] - VIEW_EYES[0])


@dataclass(frozen=True)
class _Limits:
    eyes: Limit  # pixels of the crop
    proposals: float  # pixels of the view; a close-up corrects them
    belief: float  # `scores`, `face` and `covered`
    margin: float  # decisions must agree where PyTorch's log-odds are further from the threshold


_LIMITS: dict[Precision, _Limits] = {
    "float32": _Limits(Limit(mean=0.001, worst=0.01), proposals=0.01, belief=0.001, margin=0.01),
    "float16": _Limits(Limit(mean=0.1, worst=0.3), proposals=0.5, belief=0.05, margin=0.2),
    "int8": _Limits(Limit(mean=0.3, worst=1), proposals=2, belief=0.25, margin=1),
}


def finder_gates(actual: Arrays, expected: Arrays, level: Precision) -> list[Finding]:
    limits = _LIMITS[level]
    is_face, is_proposed = expected["face"] >= MIN_FACE, expected["scores"] >= MIN_SCORE

    def shifts(name: str) -> Array:
        """How far the worse eye of each pair moved, (cases, pairs)."""
        change = (actual[name] - expected[name]).reshape(len(is_face), -1, 2, 2)
        return np.asarray(np.linalg.norm(change, axis=3).max(axis=2))

    def belief(name: str, thresholds: list[float], read: Array | bool = True) -> list[Finding]:
        ours, theirs = actual[name], expected[name]
        flipped = [
            ((ours >= at) != (theirs >= at)) & (abs(_odds(theirs) - _odds(at)) > limits.margin)
            for at in thresholds
        ]
        return [
            largest(name, "difference", (abs(ours - theirs) * read).max(axis=1), limits.belief),
            none_of(name, "decided otherwise", np.any(np.array(flipped) & read, axis=(0, 2))),
        ]

    # The mean is over the views with a face, however many others there are.
    eyes = (_CROP_PIXELS * shifts("eyes") * is_face)[:, 0]
    weight = len(eyes) / max(int(is_face.sum()), 1)
    proposals = (shifts("proposals") * is_proposed).max(axis=1)
    return [
        *spread("eyes", "shift in pixels", weight * eyes, limits.eyes, gain=weight),
        *belief("face", [MIN_HOPE, MIN_FACE]),
        *belief("covered", [MAX_COVERED], is_face),
        *belief("scores", [MIN_SCORE]),
        largest("proposals", "shift in the view", proposals, limits.proposals),
    ]


def _odds(belief: Array | float) -> Array:
    """In the logarithm. Certainty gives an infinity, which is far from every threshold."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(belief) - np.log1p(-belief))
