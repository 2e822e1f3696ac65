"""The contract's resampler: a photo and two eye positions in, the model's input out."""

import math
from collections.abc import Iterator
from functools import reduce
from operator import iadd

import numpy as np
from numpy.typing import NDArray

from toolkit.domain.colour import Floats
from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE

Pixels = NDArray[np.uint8]
Point = tuple[float, float]  # x, y; pixel (i, j) has its centre at (i + 0.5, j + 0.5)

MAX_SAMPLES = 16  # along each side of an output pixel
_SAMPLES_AT_ONCE = 1 << 13  # few enough for their arrays to stay in the processor's cache


def align(pixels: Pixels, left_eye: Point, right_eye: Point, most: int = MAX_SAMPLES) -> Pixels:
    """Turn, scale and shift (H, W, 3) pixels so that the eyes land where the model expects them.

    `left_eye` is the one that ends on the left, so a face that is upside down is turned over.
    """
    # As complex numbers a similarity transform is: source = origin + step * output.
    left, right = complex(*left_eye), complex(*right_eye)
    step = (right - left) / (SIZE * (complex(*RIGHT_EYE) - complex(*LEFT_EYE)))
    origin = left - step * SIZE * complex(*LEFT_EYE)
    if pixels.shape[:2] == (SIZE, SIZE) and abs(step - 1) * SIZE + abs(origin) < 1e-4:
        return pixels.copy()  # already aligned: no value could move by half a level
    return resample(pixels, origin, step, SIZE, most)


def resample(
    pixels: Pixels, origin: complex, step: complex, size: int | tuple[int, int], most: int
) -> Pixels:
    """The square, or (height, width), whose point p shows the photo's point origin + step * p.

    Each pixel is the mean of up to `most` x `most` bilinear samples, as in docs/reference.md.
    """
    pixels = np.ascontiguousarray(pixels)
    n = min(max(math.ceil(abs(step) - 1e-6), 1), most)
    height, width = (size, size) if isinstance(size, int) else size
    downs, across = ((np.arange(side * n) + 0.5) / n for side in (height, width))
    starts, across = (origin + 1j * step * downs)[:, None], step * across
    view = np.empty((height, width, 3), np.uint8)
    rows = math.ceil(_SAMPLES_AT_ONCE / (width * n * n))
    for top in range(0, height, rows):
        band = starts[top * n : (top + rows) * n]
        channels = _bilinear(pixels, band.real + across.real, band.imag + across.imag)
        for channel, values in enumerate(channels):
            columns = values.reshape(-1, n, width * n).sum(axis=1)
            totals = sum(columns[:, column::n] for column in range(n))
            view[top : top + rows, :, channel] = totals / n**2 + 0.5  # storing cuts the fraction
    return view


def _bilinear(pixels: Pixels, x: Floats, y: Floats) -> Iterator[Floats]:
    """Red, green and blue at these points. Beyond the photo, the edge pixels repeat."""
    height, width = pixels.shape[:2]
    x, y = (x - 0.5).clip(0, width - 1), (y - 0.5).clip(0, height - 1)
    left, top = np.floor(x), np.floor(y)
    places = (3 * (top * width + left)).astype(np.intp)
    x, y = x - left, y - top
    # The bytes to each corner, which has no weight where it lies beyond the photo.
    right, below, both = 3 * (width > 1), 3 * width * (height > 1), x * y
    corners = (0, 1 - x - y + both), (right, x - both), (below, y - both), (right + below, both)
    for channel in range(3):
        levels = pixels.ravel()[channel:]
        yield reduce(iadd, (share * levels[to:].take(places, mode="clip") for to, share in corners))
