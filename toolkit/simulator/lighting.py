"""Relighting an aligned crop, and the kinds of bad light that selfies suffer from."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from toolkit.domain.contract import SIZE
from toolkit.simulator.srgb import decode, encode

_LINEAR = decode(np.arange(256, dtype=np.float32) / 255)[:, None]
_Y, _X = (np.mgrid[:SIZE, :SIZE].astype(np.float32) + 0.5) / SIZE
_ON_FACE = np.clip(4.5 - 4 * np.hypot((_X - 0.5) / 0.34, (_Y - 0.5) / 0.5), 0, 1)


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


def bad_light(rng: np.random.Generator) -> Light:
    """Back light, a strong cast, a shadow across the face or underexposure."""
    strength = rng.uniform(0.6, 1.2)  # at 1, anyone would retake the photo
    match rng.integers(4):
        case 0:
            field = np.exp(strength * (rng.uniform(0.3, 1.3) * (1 - _ON_FACE) - _ON_FACE))
            return Light(np.ones(3), field.astype(np.float32), flare=rng.uniform(0, 0.03))
        case 1:
            warmth = strength if rng.random() < 0.75 else -0.6 * strength
            return Light(np.array([rng.uniform(1, 1.4), 1, 0.4]) ** warmth)
        case 2:
            slant, offset = rng.normal(0, (0.3, 0.04))
            across = rng.choice((-1, 1)) * (_X - 0.5 + slant * (_Y - 0.5) + offset)
            shadow = np.clip(0.5 + rng.uniform(3, 30) * across, 0, 1)
            return Light(np.ones(3), np.exp(-1.3 * strength * shadow).astype(np.float32))
        case _:
            return Light(np.full(3, 0.15**strength))
