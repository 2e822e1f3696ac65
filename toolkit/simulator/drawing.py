"""A head drawn from shapes, so that the simulator needs no picture of anybody."""

import numpy as np
from numpy.typing import NDArray

from toolkit.simulator import canvas
from toolkit.simulator.canvas import EYES_X, EYES_Y, MIDDLE, Layer, ellipse, paint, ramp

Colour = NDArray[np.float64]

_HAIR = np.array(  # black twice, being the commonest; then brown, red, blond and grey
    [
        (0.012, 0.011, 0.011),
        (0.025, 0.018, 0.015),
        (0.08, 0.045, 0.028),
        (0.22, 0.08, 0.035),
        (0.38, 0.27, 0.14),
        (0.33, 0.32, 0.31),
    ]
)
_IRISES = np.array([(0.02, 0.012, 0.008), (0.06, 0.03, 0.015), (0.08, 0.11, 0.13)])


def draw_head(skin: Colour, gloss: float, backdrop: Layer, rng: np.random.Generator) -> Layer:
    """A random head with that diffuse skin colour. Nothing else about it depends on the skin."""
    middle = MIDDLE + rng.normal(0, 2)  # a turned head moves its outline against the eyes
    width, chin, top = rng.normal((39, 119, 4), (2.5, 3, 3))
    hair = rng.choice(_HAIR) * rng.lognormal(0, 0.3)
    strands = canvas.tinted(np.exp(0.25 * canvas.mottle(24, rng)), hair)
    face = ellipse(middle, (chin + top) / 2, width, (chin - top) / 2)

    picture = backdrop
    if rng.random() < 0.4:
        picture = canvas.blend(
            picture, strands, ellipse(middle, 70, width + rng.uniform(6, 18), 85)
        )
    picture = paint(picture, _cloth(rng), ellipse(middle, 150, 75, rng.uniform(25, 38)))
    neck, ears = ellipse(middle, 112, 0.7 * width, 26), ellipse(middle, 66, width + 5, 13)
    picture = paint(picture, skin * rng.uniform(0.4, 0.7), np.maximum(neck, ears))
    picture = canvas.blend(picture, _skin(skin, gloss, middle, width, rng), face)
    if rng.random() < 0.9:
        hairline = ellipse(middle + rng.normal(0, 4), 68, width + 2, rng.uniform(36, 60), edge=4)
        cap = ellipse(middle, 38, width + rng.uniform(2, 9), 46) * ramp((62 - canvas.Y) / 8)
        picture = canvas.blend(picture, strands, cap * (1 - hairline))
    if rng.random() < 0.15:
        jaw = face * (1 - ellipse(middle, 52, width + 8, 33, edge=8))
        picture = canvas.blend(picture, strands, jaw * rng.uniform(0.3, 1))
    return _mouth(_eyes(picture, skin, hair, rng), skin, rng)


def _cloth(rng: np.random.Generator) -> Colour:
    return np.minimum(rng.lognormal(-2, 1.1) * rng.lognormal(0, 0.5, 3), 0.85)


def _skin(
    skin: Colour, gloss: float, middle: float, width: float, rng: np.random.Generator
) -> Layer:
    """The face's form in light and shade, with a blush and highlights."""
    rounding = rng.uniform(0.35, 0.7)
    shade = 1.12 - rounding * (((canvas.X - middle) / width) ** 2 + ((canvas.Y - 55) / 85) ** 2)
    shade = np.maximum(shade, 0.2).astype(np.float32) * np.exp(0.04 * canvas.mottle(12, rng))
    sockets = sum(ellipse(x, EYES_Y - 1, 13, 8, edge=7) for x in EYES_X)
    shade *= 1 - rng.uniform(0.25, 0.55) * sockets
    nose = rng.normal(79, 1.5)
    shade *= 1 - rng.uniform(0.4, 0.7) * ellipse(MIDDLE, nose, rng.uniform(8, 11), 2.5, edge=3)
    shade *= 1 - 0.2 * ellipse(MIDDLE + rng.choice((-7, 7)), 68, 3, 11, edge=4)

    cheeks = np.stack([ellipse(x, 73, 9, 7, edge=12) for x in EYES_X]).sum(axis=0)
    shine = cheeks + ellipse(MIDDLE, 30, 16, 8, edge=12) + 2 * ellipse(MIDDLE, 68, 3, 8, edge=4)
    blush = canvas.tinted(shade * cheeks, skin * (0.4, -1, -0.6) * rng.uniform(0, 0.15))
    return canvas.tinted(shade, skin) + blush + canvas.tinted(0.5 + 2 * shine, [gloss] * 3)


def _eyes(picture: Layer, skin: Colour, hair: Colour, rng: np.random.Generator) -> Layer:
    def pair(shift: float, y: float, width: float, height: float) -> Layer:
        left, right = (ellipse(x + shift, y, width, height) for x in EYES_X)
        return left + right

    opening, gaze, brow = rng.uniform(1.6, 3.6), rng.normal(0, 0.7), rng.normal(44, 1.2)
    arch = pair(0, brow + 1, 11, 4) * (1 - pair(0, brow + rng.uniform(3, 5), 13, 4))
    picture = paint(picture, np.minimum(0.5 * hair, 0.5 * skin), arch * rng.uniform(0.5, 1))
    picture = paint(picture, 0.12 * skin, pair(0, EYES_Y - 0.8, 8.8, opening + 0.8))
    eyes = pair(0, EYES_Y, 7.5, opening)
    picture = paint(picture, np.array([1, 0.88, 0.8]) * rng.lognormal(-1.25, 0.35), eyes)
    picture = paint(picture, rng.choice(_IRISES), eyes * pair(gaze, EYES_Y - 0.4, 3.5, 3.5))
    if rng.random() < 0.15:
        rims = pair(0, EYES_Y + 1, 15, 10) - pair(0, EYES_Y + 1, 13.5, 8.7)
        picture = paint(picture, 0.3 * _cloth(rng), rims)
    return picture


def _mouth(picture: Layer, skin: Colour, rng: np.random.Generator) -> Layer:
    y, width = rng.normal((95, 15), (2, 2))
    gap = rng.uniform(1.5, 4.5) if rng.random() < 0.5 else 0.7
    lips = (
        skin * (0.75, 0.5, 0.58)
        if rng.random() < 0.8
        else rng.uniform(0.3, 1, 3) * (0.45, 0.06, 0.1)
    )
    picture = paint(picture, lips, ellipse(MIDDLE, y, width, gap + rng.uniform(3, 5), edge=2))
    picture = paint(picture, 0.15 * lips, ellipse(MIDDLE, y - 0.5, width - 1, gap))
    if gap < 1:
        return picture
    teeth = np.array([1, 0.87, rng.uniform(0.5, 0.8)]) * rng.lognormal(-1.05, 0.4)
    return paint(picture, teeth, ellipse(MIDDLE, y - 1, width - 4, gap - 0.7))
