"""The kinds of bad light that selfies suffer from."""

import numpy as np
from numpy.typing import NDArray

from toolkit.domain.colour import decode, encode
from toolkit.domain.contract import SIZE

_LINEAR = decode(np.arange(256, dtype=np.float32) / 255)
_Y, _X = (np.mgrid[:SIZE, :SIZE, :1][:2].astype(np.float32) + 0.5) / SIZE
_ON_FACE = np.clip(4.5 - 4 * np.hypot((_X - 0.5) / 0.34, (_Y - 0.5) / 0.5), 0, 1)


def badly_lit(crop: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    """The crop under back light, a strong cast, a shadow across the face or underexposure."""
    light = _LINEAR.take(crop)
    strength = rng.uniform(0.6, 1.2)  # at 1, anyone would retake the photo
    match rng.integers(4):
        case 0:
            gain = np.exp(strength * (rng.uniform(0.3, 1.3) * (1 - _ON_FACE) - _ON_FACE))
            return encode(light * gain + rng.uniform(0, 0.03))  # with flare
        case 1:
            warmth = strength if rng.random() < 0.75 else -0.6 * strength
            return encode(light * np.array([rng.uniform(1, 1.4), 1, 0.4]) ** warmth)
        case 2:
            slant, offset = rng.normal(0, (0.3, 0.04))
            across = rng.choice((-1, 1)) * (_X - 0.5 + slant * (_Y - 0.5) + offset)
            shadow = np.clip(0.5 + rng.uniform(3, 30) * across, 0, 1)
            return encode(light * np.exp(-1.3 * strength * shadow).astype(np.float32))
        case _:
            return encode(light * np.float64(0.15**strength))
