"""The contract's resampler: a photo and two eye positions in, the model's input out."""

import math

import numpy as np
from numpy.typing import NDArray

from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE

Pixels = NDArray[np.uint8]
Point = tuple[float, float]  # x, y; pixel (i, j) has its centre at (i + 0.5, j + 0.5)

MAX_SAMPLES = 16  # along each side of an output pixel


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
    pixels: Pixels,
    origin: complex,
    step: complex,
    size: int | tuple[int, int],
    most: int,
    *,
    rough: bool = False,
) -> Pixels:
    """The square, or (height, width), whose point p shows the photo's point origin + step * p.

    Each pixel is the mean of up to `most` x `most` bilinear samples, as in docs/reference.md.
    If `rough`, samples that lie over a pixel apart are the pixels in which they fall.
    """
    pixels = np.ascontiguousarray(pixels)
    wanted = max(math.ceil(abs(step) - 1e-6), 1)
    n, sample = min(wanted, most), _bilinear
    if rough and wanted > most:  # nudged off the pixels' edges, where rounding would decide
        origin, sample = origin + step * (1e-5 + 1e-5j), _nearest
    height, width = (size, size) if isinstance(size, int) else size
    downs, across = ((np.arange(side * n) + 0.5) / n for side in (height, width))
    total = np.zeros((3, height, width * n))
    for down in downs.reshape(height, n).T:  # one row of samples for every row of pixels
        total += sample(pixels, (origin + 1j * step * down)[:, None] + step * across)
    means = sum(total[..., column::n] for column in range(n)) / n**2
    return np.ascontiguousarray(np.moveaxis(np.floor(means + 0.5), 0, -1), np.uint8)


def _nearest(pixels: Pixels, points: NDArray[np.complex128]) -> NDArray[np.float64]:
    height, width = pixels.shape[:2]
    columns, rows = points.real.clip(0, width - 1), points.imag.clip(0, height - 1)
    taken = pixels.reshape(-1, 3).take(rows.astype(np.intp) * width + columns.astype(np.intp), 0)
    return np.ascontiguousarray(np.moveaxis(taken, -1, 0), np.float64)


def _bilinear(pixels: Pixels, points: NDArray[np.complex128]) -> NDArray[np.float64]:
    """The colours (3, ...) at these points. Beyond the photo, the edge pixels repeat."""
    height, width = pixels.shape[:2]
    x, y = (points.real - 0.5).clip(0, width - 1), (points.imag - 0.5).clip(0, height - 1)
    left, top = x.astype(np.intp), y.astype(np.intp)
    right, bottom = np.minimum(left + 1, width - 1), np.minimum(top + 1, height - 1)
    corners = [row * width + column for row in (top, bottom) for column in (left, right)]
    taken = pixels.reshape(-1, 3).take(corners, axis=0)
    a, b, c, d = np.ascontiguousarray(np.moveaxis(taken, -1, 1), np.float64)
    across = x - left
    upper, lower = a + across * (b - a), c + across * (d - c)
    return np.asarray(upper + (y - top) * (lower - upper))
