"""Soft shapes in the aligned frame, where the eyes are at (46, 54) and (82, 54)."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE

Layer = NDArray[np.float32]  # (SIZE, SIZE), or (SIZE, SIZE, 3) in linear sRGB

EYES_X = (LEFT_EYE[0] * SIZE, RIGHT_EYE[0] * SIZE)
EYES_Y = LEFT_EYE[1] * SIZE
MIDDLE = SIZE / 2
X = np.arange(SIZE, dtype=np.float32)[None] + 0.5
Y = X.T


def ellipse(x: float, y: float, width: float, height: float, edge: float = 1.0) -> Layer:
    """1 inside the half-axes `width` and `height`, fading to 0 over about `edge` pixels."""
    across, down = (X - float(x)) / float(width), (Y - float(y)) / float(height)
    steepness = float(min(width, height) / edge / 2)
    return ramp(0.5 + steepness * (1 - across**2) - steepness * down**2)


def ramp(values: ArrayLike) -> Layer:
    return np.asarray(values, np.float32).clip(0, 1)


def mottle(cells: int, rng: np.random.Generator) -> Layer:
    """Smooth noise of about unit spread, with `cells` blotches across the frame."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(coarse, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC), np.float32)


def tinted(shade: Layer, colour: ArrayLike) -> Layer:
    """One colour (3,) times a grey layer."""
    return np.asarray(cv2.merge([shade * float(value) for value in np.asarray(colour)]), np.float32)


def blend(below: Layer, above: Layer, cover: Layer) -> Layer:
    return np.asarray(cv2.blendLinear(above, below, cover, 1 - cover), np.float32)


def paint(below: Layer, colour: ArrayLike, cover: Layer) -> Layer:
    return blend(below, tinted(np.ones_like(cover), colour), cover)


def reframe(picture: Layer, rng: np.random.Generator) -> Layer:
    """Mirror, turn, zoom and shift at random, as framing is a little off after any detector."""
    angle, zoom, *shift = rng.normal(0, (3, 0.045, 1.5, 1.5))
    matrix = cv2.getRotationMatrix2D((MIDDLE, MIDDLE), angle, np.exp(zoom))
    matrix[:, 2] += shift
    if rng.random() < 0.5:
        matrix[0] = np.array([0, 0, SIZE - 1]) - matrix[0]
    moved = cv2.warpAffine(picture, matrix, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(moved, np.float32)
