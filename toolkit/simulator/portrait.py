"""A real portrait as a template: its skin is replaced, and its form and detail are kept."""

import cv2
import numpy as np
from numpy.typing import NDArray

from toolkit.domain.colour import decode
from toolkit.simulator import canvas
from toolkit.simulator.camera import LUMINANCE, USUAL_EXPOSURE
from toolkit.simulator.canvas import EYES_X, EYES_Y, MIDDLE, Layer, ellipse, ramp

_LINEAR = decode(np.arange(256) / 255) + np.float32(0.001)  # above zero, for logarithms
_CHEEKS_AND_BROW = (sum(ellipse(x, 72, 8, 6) for x in EYES_X) + ellipse(MIDDLE, 34, 14, 5)) > 0.5
_EYES = np.maximum(*(ellipse(x, EYES_Y, 9, 4.5, edge=2) for x in EYES_X))
_MOUTH = ellipse(MIDDLE, 94, 19, 9, edge=3)
_INNER_FACE = ellipse(MIDDLE, 72, 30, 42, edge=8)
_HEAD_AND_NECK = np.maximum(
    ellipse(MIDDLE, 58, 54, 72, edge=6), ellipse(MIDDLE, 120, 42, 40, edge=6)
)
_BACKDROP_SAMPLES = ((3, 3), (3, -4), (45, 2), (45, -3), (85, 2), (85, -3))  # row, column


def recolour_portrait(
    crop: NDArray[np.uint8],
    skin: NDArray[np.float64],
    gloss: float,
    backdrop: Layer,
    rng: np.random.Generator,
) -> Layer:
    """The aligned portrait with that diffuse skin colour, most often on the new backdrop.

    Hair, teeth and the whites of the eyes each get a random gain, or a network would learn
    every template by heart and use them as grey cards.
    """
    pixels = _LINEAR.take(crop)
    own_skin = np.median(pixels[_CHEEKS_AND_BROW], axis=0)
    against_skin = cv2.log(cv2.transform(pixels, np.diag(1 / own_skin)))
    red, green, blue = (np.asarray(plane, np.float32) for plane in cv2.split(against_skin))
    brightness = LUMINANCE[0] * red + LUMINANCE[1] * green + LUMINANCE[2] * blue
    paleness = (green + blue) / 2 - red  # 0 on skin; above 0.5 on anything grey

    whites = ramp(4 * paleness - 0.6) * ramp(1.5 + brightness)
    eyes = _EYES * np.maximum(whites, ramp(-1.3 - brightness))
    teeth = _MOUTH * whites
    skin_like = ramp(3 - 4 * np.asarray(cv2.blur(paleness, (3, 3)))) * ramp(2.6 + brightness)
    is_skin = np.maximum(_INNER_FACE, skin_like * _HEAD_AND_NECK) * (1 - eyes) * (1 - teeth)

    # Gains blend as logarithms: a linear blend would leave pale halos around dark skin.
    skin_gain = np.log(skin / own_skin)
    own_tint = np.log(own_skin / own_skin[1] / (1.65, 1, 0.72))  # against typical skin
    other_gain = -np.log(USUAL_EXPOSURE) - 0.5 * own_tint
    softening = rng.uniform(-0.35, 0.05)  # the portrait has been through one tone curve already
    grey_gain = (
        softening * is_skin * brightness.clip(-2, 1)
        + rng.normal(0, 0.4) * (1 - is_skin) * (1 - eyes)
        + rng.normal(0, 0.3) * eyes
    )
    gains = cv2.merge(
        [
            grey_gain + float(other) + is_skin * float(new - other)
            for new, other in zip(skin_gain, other_gain, strict=True)
        ]
    )
    shine = is_skin * np.exp(2 * brightness.clip(-2, 0.7))
    picture = np.asarray(pixels * cv2.exp(gains) + canvas.tinted(shine, [gloss] * 3), np.float32)
    if rng.random() < 0.1:
        return picture
    return canvas.blend(picture, backdrop, _own_backdrop(crop) * (1 - is_skin) * (1 - _INNER_FACE))


def _own_backdrop(crop: NDArray[np.uint8]) -> Layer:
    """Where the portrait has a colour found at its edges, unless that could be hair."""
    smooth = cv2.blur(crop, (3, 3))
    distance = np.full(crop.shape[:2], 255, np.uint8)
    for at in _BACKDROP_SAMPLES:
        red, green, blue = smooth[at].tolist()
        if blue > max(0.95 * red, 70):
            difference = cv2.absdiff(smooth, np.array([red, green, blue, 0.0]))
            distance = np.minimum(distance, cv2.transform(difference, np.ones((1, 3))))
    return ramp(2 - distance / np.float32(35))
