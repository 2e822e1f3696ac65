"""sRGB's transfer function on whole pictures, several times a millisecond."""

import numpy as np
from numpy.typing import NDArray

_STEPS = 16383  # under a quarter of an 8-bit level each, even where the curve is steepest


def decode(encoded: NDArray[np.floating]) -> NDArray[np.float32]:
    """Encoded values, 0-1, to linear light."""
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    return linear.astype(np.float32)


_BOUNDARIES = decode((np.arange(255) + 0.5) / 255)
_LEVELS = np.searchsorted(_BOUNDARIES, (np.arange(_STEPS + 1) + 0.5) / _STEPS).astype(np.uint8)


def encode(linear: NDArray[np.floating]) -> NDArray[np.uint8]:
    """Linear light to 8-bit levels, clipped as a camera clips it."""
    return _LEVELS.take((linear * _STEPS).astype(np.int32), mode="clip")
