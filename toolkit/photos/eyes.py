"""Move roughly placed eyes onto the real ones, by a cascade of linear regressions.

Each stage looks at gradient histograms around the current guess and predicts how far off it is
(Xiong and De la Torre's supervised descent). benchmarks/fit_eye_regressor.py makes the weights.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from toolkit.photos.windows import Eyes, Pyramid, Values, even_contrast

WEIGHTS = Path(__file__).with_name("eye_regressor.npy")  # (stages, features, 4)
EYE_DISTANCES = (22, 30, 38)  # pixels in each stage's window, so later stages look closer

_SIZE = (72, 64)
_EYE_ROW = 22
_HISTOGRAMS = cv2.HOGDescriptor(_SIZE, (16, 16), (8, 8), (8, 8), 10, _signedGradient=True)
_SCHEDULE = (0, 0, 1, 1, 2, 2, 2)  # repeats make the answer independent of the first guess
_SETTLED = 0.15  # eye distances; a pass that moved further may not have arrived
_MOST_PASSES = 3


def place_eyes(photo: Pyramid, eyes: Eyes) -> Eyes:
    """The eyes nearest to a guess."""
    for _ in range(_MOST_PASSES):
        guess = eyes
        for stage in _SCHEDULE:
            eyes = improve(photo, eyes, stage, _weights()[stage])
        if np.abs(np.subtract(eyes, guess)).max() < _SETTLED * abs(eyes[1] - eyes[0]):
            break
    return eyes


def improve(photo: Pyramid, eyes: Eyes, stage: int, weights: Values) -> Eyes:
    """One step: the mean of what the window and its mirror image say."""
    direct, mirrored = (features(photo, eyes, stage) @ weights).astype(np.float64)
    shift = ((direct + mirror(mirrored)) / 2).clip(-0.3, 0.3)  # in eye distances
    left, right = eyes
    return left + (right - left) * complex(*shift[:2]), right + (right - left) * complex(*shift[2:])


def features(photo: Pyramid, eyes: Eyes, stage: int) -> Values:
    """Gradient histograms and a constant, for the window and for its mirror image."""
    distance = EYE_DISTANCES[stage]
    window = even_contrast(photo.face(eyes, distance, _EYE_ROW, _SIZE), distance / 2)
    views = (window, cv2.flip(window, 1))
    return np.array([np.append(_HISTOGRAMS.compute(view), 1) for view in views], np.float32)


def mirror(shift: NDArray[np.float64]) -> NDArray[np.float64]:
    """Shifts (left x, left y, right x, right y) as the mirror image has them."""
    return np.array([-shift[2], shift[3], -shift[0], shift[1]])


@cache
def _weights() -> Values:
    weights: Values = np.load(WEIGHTS).astype(np.float32)
    return weights
