"""The face finder in a bundle. A file must find PyTorch's faces, in the same places.

Each output is judged where the search reads it. Eyes mean nothing in a view without a face.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from toolkit.assets import FINDER
from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE
from toolkit.domain.finder_contract import FINDER_CONTRACT, VIEW, VIEW_EYES
from toolkit.photos.align import Pixels
from toolkit.photos.finding import MAX_COVERED, MIN_FACE, MIN_HOPE, MIN_SCORE, search
from toolkit_export.base.batches import Array, Arrays
from toolkit_export.base.files import checksum
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import Limit, largest, none_of, spread
from toolkit_export.contract import Precision

if TYPE_CHECKING:
    from toolkit_export.pipeline import Exportable

VIEWS = 128  # of each kind, reference and calibration

_FACES = VIEWS // 3  # enough, since a search takes three views or more
_MOST_VIEWS = 5  # of one picture; a search that finds nothing takes dozens
_REFERENCE_SEED, _CALIBRATION_SEED = 7_003, 7_004

# Pixels of the skin model's crop to one of a close-up.
_CROP_PIXELS = SIZE * (RIGHT_EYE[0] - LEFT_EYE[0]) / abs(VIEW_EYES[1] - VIEW_EYES[0])


@dataclass(frozen=True)
class _Allowed:
    eyes: Limit  # pixels of the crop
    proposals: float  # pixels of the view; a close-up corrects them
    belief: float  # `scores`, `face` and `covered`
    margin: float  # decisions must agree where PyTorch's log-odds are further from the threshold


_LIMITS: dict[Precision, _Allowed] = {
    "float32": _Allowed(Limit(mean=0.001, worst=0.01), proposals=0.01, belief=0.001, margin=0.01),
    "float16": _Allowed(Limit(mean=0.1, worst=0.3), proposals=0.5, belief=0.05, margin=0.2),
    "int8": _Allowed(Limit(mean=0.3, worst=1), proposals=2, belief=0.25, margin=1),
}


def gates(actual: Arrays, expected: Arrays, level: Precision) -> list[Finding]:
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


def exportable() -> "Exportable":
    from toolkit.network.finder_net import QUANTIZED, load_finder
    from toolkit_export.pipeline import Exportable

    return Exportable(
        load_finder(),
        FINDER_CONTRACT,
        cases=_views(_REFERENCE_SEED),
        gates=gates,
        trunk=QUANTIZED,
        calibration=_views(_CALIBRATION_SEED),
        source_sha256=checksum(FINDER),
        falls_back=True,
    )


@cache
def _views(seed: int) -> Pixels:
    """What the search shows the graph, on its way through generated pictures."""
    import torch

    from toolkit.network.finder_net import load_finder

    network, views = load_finder().requires_grad_(False), list[Pixels]()

    def watching(view: Pixels) -> dict[str, Array]:
        views.append(view[0])
        return {name: out.numpy() for name, out in network(torch.tensor(view).float()).items()}

    for picture in _pictures(seed):
        before = len(views)
        search(picture, watching)
        del views[before + _MOST_VIEWS :]
        if len(views) >= VIEWS:
            break
    rng = np.random.default_rng(seed)
    extremes = [np.zeros((VIEW, VIEW, 3)), np.full((VIEW, VIEW, 3), 255)]
    extremes.append(rng.integers(256, size=(VIEW, VIEW, 3)))
    return np.array(views[: VIEWS - len(extremes)] + extremes, np.uint8)


def _pictures(seed: int) -> Iterator[Pixels]:
    """Selfies, of which some are masked and some dim, and among them rooms without a face."""
    from toolkit.simulator.faces import drawn_faces
    from toolkit.simulator.scenes import masked, room, selfie

    rng = np.random.default_rng(seed)
    for index, face in enumerate(drawn_faces(_FACES, seed)[0]):
        if index % 4 == 1:
            yield selfie(masked(face, tuple(rng.integers(256, size=3).tolist())), rng)
        else:
            yield selfie(face, rng) // np.uint8(3 if index % 4 == 2 else 1)
        if index % 6 == 2:
            yield room(160, 120, rng)
