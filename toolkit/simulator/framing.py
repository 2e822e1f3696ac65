"""Framing that is a little off, as it is after any face detector."""

from typing import TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

Pixel = TypeVar("Pixel", np.uint8, np.float32)


def reframe(
    picture: NDArray[Pixel], rng: np.random.Generator, interpolation: int
) -> NDArray[Pixel]:
    """Mirror, turn, zoom and shift a square picture at random, with an OpenCV interpolation."""
    size = len(picture)
    angle, zoom, *shift = rng.normal(0, (3, 0.045, 1.5, 1.5))
    matrix = cv2.getRotationMatrix2D((size / 2, size / 2), angle, np.exp(zoom))
    matrix[:, 2] += shift
    if rng.random() < 0.5:
        matrix[0] = np.array([0, 0, size - 1]) - matrix[0]
    moved = cv2.warpAffine(
        picture, matrix, (size, size), flags=interpolation, borderMode=cv2.BORDER_REPLICATE
    )
    return cast(NDArray[Pixel], moved)
