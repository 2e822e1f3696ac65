"""The contract's resampler: a photo and two eye positions in, the model's input out."""

import math

import numpy as np
from numpy.typing import NDArray

from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE

Pixels = NDArray[np.uint8]
Point = tuple[float, float]  # x, y; pixel (i, j) has its centre at (i + 0.5, j + 0.5)

MAX_SAMPLES = 16  # along each side of an output pixel


def align(pixels: Pixels, left_eye: Point, right_eye: Point) -> Pixels:
    """Turn, scale and shift (H, W, 3) pixels so that the eyes land where the model expects them.

    Each output pixel is the mean of n x n bilinear samples, as docs/photos.md specifies. The eyes
    may come in either order: detectors disagree on whose left is meant.
    """
    # As complex numbers a similarity transform is: source = origin + step * output.
    left, right = sorted((complex(*left_eye), complex(*right_eye)), key=lambda eye: eye.real)
    step = (right - left) / (SIZE * (complex(*RIGHT_EYE) - complex(*LEFT_EYE)))
    origin = left - step * SIZE * complex(*LEFT_EYE)
    if pixels.shape[:2] == (SIZE, SIZE) and abs(step - 1) * SIZE + abs(origin) < 1e-4:
        return pixels.copy()  # already aligned: no value could move by half a level

    from scipy.ndimage import affine_transform  # a slow import that aligned photos never need

    n = min(max(math.ceil(abs(step) - 1e-6), 1), MAX_SAMPLES)
    step /= n
    first = origin + (step - 1) * (0.5 + 0.5j)  # the first sample, as an array index
    planes = [
        affine_transform(
            pixels[..., channel],
            [[step.real, step.imag], [-step.imag, step.real]],
            offset=(first.imag, first.real),
            output_shape=(SIZE * n, SIZE * n),
            output=np.float64,
            order=1,
            mode="nearest",
        )
        .reshape(SIZE, n, SIZE, n)
        .mean(axis=(1, 3))
        for channel in range(3)
    ]
    aligned: Pixels = np.floor(np.stack(planes, axis=-1) + 0.5).astype(np.uint8)
    return aligned
