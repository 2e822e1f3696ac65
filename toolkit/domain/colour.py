"""sRGB, CIE Lab and distances between colours, in numpy."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from toolkit.domain.contract import SIGMA_FLOOR

Floats = NDArray[np.float64]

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


def srgb_to_lab(srgb: ArrayLike) -> Floats:
    """Encoded values (..., 3), 0-1, to CIE L*a*b* for D65."""
    import colour  # takes a second, which `predict` should not pay

    return np.asarray(colour.XYZ_to_Lab(colour.sRGB_to_XYZ(srgb)))


def linear_to_lab(linear: ArrayLike) -> Floats:
    """The same from linear light, which may exceed 1."""
    import colour

    return np.asarray(colour.XYZ_to_Lab(colour.RGB_to_XYZ(linear, "sRGB")))


def lab_to_srgb(lab: ArrayLike) -> Floats:
    """Back to encoded values, with each channel clipped to 0-1."""
    import colour

    return np.asarray(colour.XYZ_to_sRGB(colour.Lab_to_XYZ(lab))).clip(0, 1)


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
