"""sRGB, CIE Lab and distances between colours, in numpy."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from toolkit.domain.contract import SIGMA_FLOOR
from toolkit_export.base.colour import LAB_KNEE as LAB_KNEE
from toolkit_export.base.colour import LAB_TO_F as LAB_TO_F
from toolkit_export.base.colour import WHITE as WHITE
from toolkit_export.base.colour import linear_to_lab as linear_to_lab
from toolkit_export.base.colour import srgb_to_lab as srgb_to_lab
from toolkit_export.base.colour import to_linear

Floats = NDArray[np.float64]

SRGB_KNEE = 0.0031308
# IEC 61966-2-1 rounds this by itself, so it is not quite the inverse of the way there.
XYZ_TO_RGB = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
)

_STEPS = 16383  # under a quarter of an 8-bit level each, even where the curve is steepest


def decode(encoded: NDArray[np.floating]) -> NDArray[np.float32]:
    """Encoded values, 0-1, to linear light."""
    return to_linear(encoded).astype(np.float32)


_BOUNDARIES = decode((np.arange(255) + 0.5) / 255)
_LEVELS = np.searchsorted(_BOUNDARIES, (np.arange(_STEPS + 1) + 0.5) / _STEPS).astype(np.uint8)


def encode(linear: NDArray[np.floating]) -> NDArray[np.uint8]:
    """Linear light to 8-bit levels, clipped as a camera clips it."""
    return _LEVELS.take((linear * _STEPS).astype(np.int32), mode="clip")


def lab_to_srgb(lab: ArrayLike) -> Floats:
    """Back to encoded values, with each channel clipped to 0-1."""
    f = np.asarray(lab) @ LAB_TO_F.T + 16 / 116
    xyz = np.where(f > LAB_KNEE, f**3, 3 * LAB_KNEE**2 * (f - 16 / 116)) * WHITE
    linear: Floats = (xyz @ XYZ_TO_RGB.T).clip(0, 1)
    return np.where(linear <= SRGB_KNEE, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def squared_mahalanobis(error: Floats, covariance: Floats) -> Floats:
    """(..., 3) against (..., 3, 3). The pseudo-inverse lets a broken file's Σ be judged."""
    return np.asarray(np.einsum("...i,...ij,...j", error, np.linalg.pinv(covariance), error))


def sigma_along(axis: Floats, covariance: Floats) -> Floats:
    """The standard deviation along (..., 3) unit vectors, in ΔE."""
    return np.asarray(np.sqrt(np.vecdot(axis, np.matvec(covariance, axis))))


def cholesky(covariance: Floats) -> Floats:
    """The lower factor, with no pivot below the floor of σ.

    A true covariance never meets the floor. A long, thin one that was rounded to half precision
    can stop being positive definite, and the library's factorisation would refuse it.
    """
    lower = np.zeros((3, 3))
    for i in range(3):
        for j in range(i + 1):
            rest = covariance[i, j] - lower[i, :j] @ lower[j, :j]
            lower[i, j] = math.sqrt(max(rest, SIGMA_FLOOR**2)) if i == j else rest / lower[j, j]
    return lower
