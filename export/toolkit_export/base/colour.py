"""From sRGB to CIE Lab."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

WHITE = np.array([0.3127, 0.3290, 1 - 0.3127 - 0.3290]) / 0.3290  # D65, as XYZ
LAB_TO_F = np.array([[1 / 116, 1 / 500, 0], [1 / 116, 0, 0], [1 / 116, 0, -1 / 200]])
LAB_KNEE = 6 / 29
_RGB_TO_XYZ = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)


def to_linear(encoded: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def srgb_to_lab(srgb: ArrayLike) -> Floats:
    """Encoded values (..., 3), 0-1, to CIE L*a*b* for D65."""
    return linear_to_lab(to_linear(np.asarray(srgb, np.float64)))


def linear_to_lab(linear: ArrayLike) -> Floats:
    """The same from linear light, which may exceed 1."""
    xyz = np.asarray(linear) @ _RGB_TO_XYZ.T / WHITE
    f = np.where(xyz > LAB_KNEE**3, np.cbrt(xyz), xyz / (3 * LAB_KNEE**2) + 16 / 116)
    return np.asarray((f - 16 / 116) @ np.linalg.inv(LAB_TO_F).T)
