"""Relighting an aligned crop, and the kinds of bad light that selfies suffer from."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from toolkit.data.simulator.srgb import decode, encode
from toolkit.shipping.contract import SIZE

_LINEAR = decode(np.arange(256, dtype=np.float32) / 255)[:, None]
_Y, _X = (np.mgrid[:SIZE, :SIZE].astype(np.float32) + 0.5) / SIZE
_ON_FACE = np.clip(4.5 - 4 * np.hypot((_X - 0.5) / 0.34, (_Y - 0.5) / 0.5), 0, 1)
_ON_LEFT = np.clip(0.5 + 8 * (0.5 - _X), 0, 1)


@dataclass(frozen=True)
class Light:
    """A change of light, in linear sRGB."""

    gains: NDArray[np.float64]  # (3,), over the whole picture
    field: NDArray[np.float32] | None = None  # (SIZE, SIZE), a further gain at each pixel
    flare: float = 0.0  # light scattered in the lens, added everywhere


def relight(crop: NDArray[np.uint8], light: Light) -> NDArray[np.uint8]:
    """The crop as it would have been taken under the changed light."""
    if light.field is None:  # a table of 256 values is many times quicker
        table = encode(_LINEAR * light.gains + light.flare)
        return np.asarray(cv2.LUT(crop, table[:, None]), np.uint8)
    linear = cv2.LUT(crop, (_LINEAR * light.gains).astype(np.float32)[:, None])
    return encode(linear * cv2.merge([light.field] * 3) + light.flare)


def _back_light(strength: float) -> Light:
    field = 3.0 ** (strength * (1 - _ON_FACE)) * 0.35 ** (strength * _ON_FACE)
    return Light(np.ones(3), field.astype(np.float32), flare=0.02 * strength)


def _half_shadow(strength: float) -> Light:
    return Light(np.ones(3), (0.25 ** (strength * _ON_LEFT)).astype(np.float32))


# Each takes a strength: 0 changes nothing, and at 1 anyone would retake the photo.
FAULTS: dict[str, Callable[[float], Light]] = {
    "back light": _back_light,
    "yellow cast": lambda strength: Light(np.array([1.25, 1.0, 0.35]) ** strength),
    "half in shadow": _half_shadow,
    "underexposed": lambda strength: Light(np.full(3, 0.15**strength)),
}
