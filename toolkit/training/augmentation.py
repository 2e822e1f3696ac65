"""Other photographs of the same skin: new light, new framing, parts of the face hidden.

A label is an instrument's reading of the skin, so nothing here changes its meaning: light is
changed over the whole scene, never on the skin's colour alone.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from toolkit.training.lighting import FAULTS, Light, relight

Pictures = NDArray[np.uint8]

SPOILED_SHARE = 0.15  # of second views


def paired_views(crops: Pictures, rng: np.random.Generator) -> tuple[Pictures, NDArray[np.bool_]]:
    """Two views of each of n crops, as (2n, H, W, 3): all first views, then all second ones.

    Also says which second views (n,) were spoiled by bad light.
    """
    spoiled = rng.random(len(crops)) < SPOILED_SHARE
    first = [relight(_reframe(crop, rng), _ordinary_light(rng)) for crop in crops]
    second = [
        relight(
            _reframe(_hide_mouth(crop, rng), rng), _bad_light(rng) if bad else _ordinary_light(rng)
        )
        for crop, bad in zip(crops, spoiled, strict=True)
    ]
    return np.stack(first + second), spoiled


def _ordinary_light(rng: np.random.Generator) -> Light:
    exposure, warmth, tint = rng.normal(0, (0.2, 0.08, 0.02))
    return Light(gains=np.exp(exposure + np.array([warmth, tint, -1.3 * warmth])))


def _bad_light(rng: np.random.Generator) -> Light:
    fault = list(FAULTS.values())[rng.integers(len(FAULTS))]
    return fault(rng.uniform(0.6, 1.2))


def _reframe(crop: Pictures, rng: np.random.Generator) -> Pictures:
    """Mirror, turn, zoom and shift by about as much as face detectors disagree."""
    size = len(crop)
    angle, zoom, *shift = rng.normal(0, (4, 0.06, 2, 2))
    matrix = cv2.getRotationMatrix2D((size / 2, size / 2), angle, np.exp(zoom))
    matrix[:, 2] += shift
    if rng.random() < 0.5:
        matrix[0] = (0, 0, size - 1) - matrix[0]
    moved = cv2.warpAffine(
        crop, matrix, (size, size), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(moved, np.uint8)


def _hide_mouth(crop: Pictures, rng: np.random.Generator) -> Pictures:
    """Paint over the mouth, so that teeth, lipstick and beards cannot serve as a grey card."""
    if rng.random() < 0.5:
        return crop
    hidden = crop.copy()
    colour = rng.uniform(20, 230) * rng.uniform((0.9, 0.7, 0.7), (1.1, 1, 1))
    axes = (int(rng.integers(12, 22)), int(rng.integers(3, 10)))
    cv2.ellipse(hidden, (64, int(rng.integers(90, 98))), axes, 0, 0, 360, colour.tolist(), -1)
    return hidden
