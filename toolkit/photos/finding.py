"""The search for faces, around the finder's graph. The app packages repeat it step by step.

Points are complex numbers, x + iy. A view's point p shows the photo's point origin + step * p.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from toolkit.domain.finder_contract import VIEW, VIEW_EYES
from toolkit.photos.align import Pixels, resample
from toolkit.photos.face import MIN_EYE_DISTANCE, Face
from toolkit_export.base.batches import Array

Network = Callable[[Pixels], Mapping[str, Array]]  # one view, (1, VIEW, VIEW, 3), to the outputs
Eyes = tuple[complex, complex]  # left and right, as they are when the face is upright

VIEW_SAMPLES = 2  # the most along each side of a view's pixel, so a large photo costs no more
MOST_ZOOM = 6.0
LEAST_SIDE = 10 * MIN_EYE_DISTANCE  # pixels; such a tile shows any face that can be judged
# Each stage's zoom, its quarter turns, and the photo's longer side above which it is searched.
STAGES = (
    *((1.0, turns, 0) for turns in (0, 1, 3, 2)),
    *((2.5, turns, LEAST_SIDE) for turns in (0, 1, 3, 2)),
    (MOST_ZOOM, 0, 32 * MIN_EYE_DISTANCE),
)
# A view shows a face surely only if its eyes are 5 pixels apart, so the stage that finds one face
# can miss the next, even a larger one. A second sweep has tiles that suit the largest face found.
COMPANY_SIDE = 4.0  # eye distances; such a tile shows faces down to a third of the size
ONE_ROW = 1.5  # tiles may grow by this factor, if one row of them then covers the photo
WORTH_A_SWEEP = 0.8  # of the stage's side; larger tiles would show little that is new
TILE_STRIDE = 0.75  # the most between neighbouring tiles, as a share of their side
MIN_SCORE = 0.2
MOST_TRIES = 8  # proposals followed up in one sweep
MOST_CLOSE_UPS = 5  # of one proposal
MIN_HOPE = 0.1  # the `face` below which a proposal is dropped
SETTLED = 0.06  # eye distances; a close-up that moves an eye further is followed by another
MIN_FACE = 0.9
MAX_COVERED = 0.5
MIN_COVERED_COMPANY = 0.999  # `face`; among many tiles, a pattern can pass for a masked face


@dataclass(frozen=True)
class Found:
    """A face, with its eyes in the order that they have when it is upright."""

    face: Face
    covered: bool = False
    belief: float = 1.0  # that it is an upright face


def search(pixels: Pixels, graph: Network) -> list[Found]:
    """The faces in (H, W, 3) pixels: those of the first stage that finds any, and their company."""
    longest = max(pixels.shape[:2])
    for zoom, turns, least_side in STAGES:
        side, turn = longest / zoom, 1j**turns
        if longest > least_side and (found := _sweep(pixels, graph, side, turn, [])):
            return found + _company(pixels, graph, side, turn, found)
    return []


def examine(pixels: Pixels, graph: Network, eyes: Eyes) -> Found | None:
    """Look closely at a guess, and then at each better guess, until the eyes stay put."""
    for earlier in range(MOST_CLOSE_UPS):
        step = (eyes[1] - eyes[0]) / (VIEW_EYES[1] - VIEW_EYES[0])
        origin = eyes[0] - step * VIEW_EYES[0]
        outputs = _look(pixels, graph, origin, step)
        if not outputs["face"][0] >= MIN_HOPE:
            return None
        guess, eyes = eyes, _in_photo(outputs["eyes"], origin, step)
        if earlier and Face.at(*eyes).moved_from(Face.at(*guess)) < SETTLED:
            belief, covered = float(outputs["face"][0]), bool(outputs["covered"][0] > MAX_COVERED)
            return Found(Face.at(*eyes), covered, belief) if belief >= MIN_FACE else None
    return None


def _middles(length: int, side: float) -> list[float]:
    """Where tiles lie along one side of the photo: evenly from end to end, or one in the middle."""
    gaps = math.ceil((length - side) / (TILE_STRIDE * side) - 1e-6)
    if gaps < 1:
        return [length / 2]
    return [side / 2 + (length - side) * index / gaps for index in range(gaps + 1)]


def _proposals(
    pixels: Pixels, graph: Network, tiles: Sequence[complex], step: complex
) -> list[Eyes]:
    """Guesses from all the tiles, the likeliest first."""

    def scored(middle: complex) -> Iterator[tuple[float, Eyes]]:
        origin = middle - step * complex(VIEW / 2, VIEW / 2)
        outputs = _look(pixels, graph, origin, step)
        for score, eyes in zip(outputs["scores"], outputs["proposals"].reshape(-1, 4), strict=True):
            if score >= MIN_SCORE:
                yield score, _in_photo(eyes, origin, step)

    guesses = [guess for middle in tiles for guess in scored(middle)]
    return [eyes for _, eyes in sorted(guesses, key=lambda guess: -guess[0])]


def _company(
    pixels: Pixels, graph: Network, side: float, turn: complex, found: Sequence[Found]
) -> list[Found]:
    """The faces that a stage missed because its tiles, of this side, showed them too small."""
    shortest, longest = sorted(pixels.shape[:2])
    largest = max(one.face.eye_distance for one in found)
    closer = max(COMPANY_SIDE * largest, longest / MOST_ZOOM, LEAST_SIDE)
    if closer < shortest < ONE_ROW * closer:
        closer = shortest
    if closer >= WORTH_A_SWEEP * side:
        return []
    others = _sweep(pixels, graph, closer, turn, found)
    return [one for one in others if not one.covered or one.belief >= MIN_COVERED_COMPANY]


def _sweep(
    pixels: Pixels, graph: Network, side: float, turn: complex, known: Sequence[Found]
) -> list[Found]:
    """The faces that tiles of this side show, apart from the known ones."""
    height, width = pixels.shape[:2]
    tiles = [complex(x, y) for y in _middles(height, side) for x in _middles(width, side)]
    found = [*known]
    tries = 0
    for guess in _proposals(pixels, graph, tiles, side / VIEW * turn):
        if tries < MOST_TRIES and not _is_known(guess, found):
            tries += 1
            one = examine(pixels, graph, guess)
            if one and not _is_known(one.face.eyes, found):
                found.append(_right_way_up(pixels, graph, one))
    return found[len(known) :]


def _right_way_up(pixels: Pixels, graph: Network, found: Found) -> Found:
    """Upside down, eyes above a bare forehead can pass for a masked face, and the reverse."""
    left, right = found.face.eyes
    turned = examine(pixels, graph, (right, left)) if found.covered else None
    return turned if turned and turned.belief > found.belief else found


def _is_known(eyes: Eyes, found: Sequence[Found]) -> bool:
    return any(abs(sum(eyes) - sum(one.face.eyes)) / 2 < one.face.eye_distance for one in found)


def _look(pixels: Pixels, graph: Network, origin: complex, step: complex) -> dict[str, Array]:
    outputs = graph(resample(pixels, origin, step, VIEW, VIEW_SAMPLES)[None])
    return {name: np.ravel(values).astype(np.float64) for name, values in outputs.items()}


def _in_photo(eyes: Array, origin: complex, step: complex) -> Eyes:
    return origin + step * complex(eyes[0], eyes[1]), origin + step * complex(eyes[2], eyes[3])
