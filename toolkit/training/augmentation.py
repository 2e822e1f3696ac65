"""Other photographs of the same skin: new light, new framing, parts of the face hidden.

A label is an instrument's reading of the skin, so nothing here changes its meaning: light is
changed over the whole scene, never on the skin's colour alone.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from toolkit.data.simulator.framing import reframe
from toolkit.data.simulator.lighting import Light, bad_light, relight

Pictures = NDArray[np.uint8]

SPOILED_SHARE = 0.2  # of second views


def paired_views(crops: Pictures, rng: np.random.Generator) -> tuple[Pictures, NDArray[np.bool_]]:
    """Two views of each of n crops, as (2n, H, W, 3): all first views, then all second ones.

    Also says which second views (n,) were spoiled by bad light.
    """
    spoiled = rng.random(len(crops)) < SPOILED_SHARE
    first = [relight(crop, _ordinary_light(rng)) for crop in crops]
    second = [
        relight(_hide_mouth(crop, rng), bad_light(rng) if bad else _ordinary_light(rng))
        for crop, bad in zip(crops, spoiled, strict=True)
    ]
    return np.stack([reframe(view, rng, cv2.INTER_NEAREST) for view in first + second]), spoiled


def _ordinary_light(rng: np.random.Generator) -> Light:
    """Mostly colour. With more exposure, a network learns to read lightness from hue and hair."""
    exposure, warmth, tint = rng.normal(0, (0.1, 0.14, 0.035))
    return Light(gains=np.exp(exposure + np.array([warmth, tint, -1.3 * warmth])))


def _hide_mouth(crop: Pictures, rng: np.random.Generator) -> Pictures:
    """Paint over the mouth, so that teeth, lipstick and beards cannot serve as a grey card."""
    if rng.random() < 0.5:
        return crop
    hidden = crop.copy()
    colour = rng.uniform(20, 230) * rng.uniform((0.9, 0.7, 0.7), (1.1, 1, 1))
    axes = (int(rng.integers(12, 22)), int(rng.integers(3, 10)))
    cv2.ellipse(hidden, (64, int(rng.integers(90, 98))), axes, 0, 0, 360, colour.tolist(), -1)
    return hidden
