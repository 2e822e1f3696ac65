"""Things drawn over an aligned head: masks and hands, which can hide the cheeks, and glasses,
beards and headscarves, which do not."""

import cmath
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from recipes.finder.heads import Head
from recipes.finder.scenery import any_colour, texture
from toolkit.domain.contract import SIZE
from toolkit.simulator import canvas
from toolkit.simulator.canvas import EYES_X, EYES_Y, Layer, X, Y, ellipse, mottle, ramp

COVERED_SHARE = 0.4  # of both cheeks together, so that one hidden cheek counts
BARE_SHARE = 0.12

_CHEEKS = np.maximum(ellipse(EYES_X[0] - 1, 77, 9, 9), ellipse(EYES_X[1] + 1, 77, 9, 9))
_FINE = 16  # OpenCV draws at sixteenths of a pixel, given a shift of 4


@dataclass(frozen=True)
class Cover:
    """Colours (SIZE, SIZE, 3) in levels 0-255, and how opaque they are, 0-1."""

    colours: Layer
    opacity: Layer

    @property
    def share_of_cheeks(self) -> float:
        return float((self.opacity * _CHEEKS).sum() / _CHEEKS.sum())


Maker = Callable[[Head, np.random.Generator], Cover]


def wearing(head: Head, cover: Cover, rng: np.random.Generator) -> Head:
    """The head under a cover, which takes the face's light from the side and casts a shadow."""
    face = head.pixels[..., :3].astype(np.float32)
    left, right = (face[40:80, columns].mean() + 8 for columns in (slice(36, 56), slice(72, 92)))
    side_light = (right / left) ** ((X - canvas.MIDDLE).clip(-30, 30) / 45)
    shadow = np.roll(_blurred(cover.opacity, rng.uniform(1, 3)), rng.integers(-2, 3, 2), (0, 1))
    face *= (1 - rng.uniform(0, 0.5) * shadow)[..., None]
    grain = 1 + rng.uniform(0, 0.03) * mottle(64, rng)
    colours = (cover.colours * (side_light * grain)[..., None]).astype(np.float32)
    mixed = canvas.blend(face, colours, _blurred(cover.opacity, rng.uniform(0.3, 0.9)))
    pixels = np.dstack([mixed.clip(0, 255).astype(np.uint8), head.pixels[..., 3]])
    return Head(pixels, head.outline)


def mask(head: Head, rng: np.random.Generator, lowered: float = 0) -> Cover:
    """Plain, pleated or printed cloth from the nose to the chin; one in four matches the skin."""
    outline = head.outline
    middle, width = (outline.left + outline.right) / 2, (outline.right - outline.left) / 2
    from_nose = abs(X - outline.nose - rng.normal(0, 1.5)) / width
    sag = rng.uniform(0, 8) * np.minimum(from_nose / rng.uniform(0.4, 1), 1) ** rng.uniform(1, 2)
    top = EYES_Y + rng.uniform(4, 14) + lowered + sag + rng.normal(0, 0.03) * (X - middle)
    reach = outline.chin - 70 + rng.uniform(0, 12) + 40 * (rng.random() < 0.15)
    shape = ramp(Y - top + 0.7 * mottle(6, rng)) * ellipse(
        middle, 70, width + rng.uniform(-3, 5), reach
    )
    if rng.random() < 0.6:  # straps
        strap = top + 2 - rng.uniform(10, 50) * np.maximum(abs(X - middle) / width - 0.75, 0)
        beside = ramp(abs(X - middle) - 0.75 * width) * ramp(width + 4 - abs(X - middle))
        shape = np.maximum(shape, ramp(1.3 - abs(Y - strap)) * beside)

    form = 1.08 - rng.uniform(0, 0.35) * from_nose**2 - rng.uniform(0, 0.3) * ramp((Y - 80) / 45)
    form = form + rng.uniform(0, 0.12) * ellipse(outline.nose, 76, 8, 14, edge=10)
    if rng.random() < 0.5:
        folds = (Y - rng.normal(0, 6) * from_nose**2 + mottle(5, rng)) / rng.uniform(7, 16)
        form = form * (1 - rng.uniform(0.04, 0.25) * (folds % 1))
    if rng.random() < 0.3:
        form = form * (1 + rng.normal(0, 0.08) * np.tanh(X - outline.nose))
    form = form * np.exp(rng.uniform(0.01, 0.08) * mottle(int(rng.integers(5, 16)), rng))
    cloth = _cloth(rng)
    if rng.random() < 0.25:
        cloth = _skin(head) * rng.lognormal(0, 0.1) * rng.lognormal(0, 0.03, 3)
    return Cover((form[..., None] * cloth).astype(np.float32), shape)


def lowered_mask(head: Head, rng: np.random.Generator) -> Cover:
    return mask(head, rng, lowered=rng.uniform(26, 50))


def hands(head: Head, rng: np.random.Generator, lowered: float = 0) -> Cover:
    """The person's own hand across the nose and mouth or on one cheek, or a hand on each cheek."""
    side, kind = int(rng.choice((-1, 1))), rng.random()
    if kind < 0.45:
        places = [(64 + side * 12 + 86j, cmath.rect(1, rng.normal(1.57 + side * 1.85, 0.25)))]
    else:
        sides = (side,) if kind < 0.65 else (-1, 1)
        apart, lean = rng.uniform(17, 30), rng.normal(0, 0.3)
        places = [(64 + s * apart + 96j, cmath.rect(1, -1.57 + s * lean)) for s in sides]
    shape, form = np.zeros((2, SIZE, SIZE), np.float32)
    for knuckles, pointing in places:
        moved = knuckles + complex(*rng.normal(0, 4, 2)) + 1j * lowered
        _hand(shape, form, moved, pointing * rng.uniform(0.85, 1.15), rng)
    form = _blurred(np.where(shape > 0, form, 0.75), rng.uniform(0.6, 1.6))
    form *= np.exp(rng.uniform(0.02, 0.08) * mottle(7, rng) + 0.03 * mottle(24, rng))
    skin = _skin(head) * rng.lognormal(0.03, 0.12) * rng.lognormal(0, 0.03, 3)
    # Light that has been through skin is redder, so creases lose less red than blue.
    return Cover((form[..., None] ** (0.85, 1.05, 1.1) * skin).astype(np.float32), shape)


def lowered_hands(head: Head, rng: np.random.Generator) -> Cover:
    return hands(head, rng, lowered=rng.uniform(22, 45))


def _hand(
    shape: Layer, form: Layer, knuckles: complex, pointing: complex, rng: np.random.Generator
) -> None:
    def limb(start: complex, end: complex, width: float, crease: float) -> None:
        places = (knuckles + pointing * point for point in (start, end))
        ends = [(round(p.real * _FINE), round(p.imag * _FINE)) for p in places]
        strokes = ((shape, 1, 1), (form, 1, crease), (form, 0.78, 0.96), (form, 0.35, 1.05))
        for layer, share, value in strokes:
            cv2.line(layer, ends[0], ends[1], value, round(width * share * abs(pointing)), shift=4)

    crease, spread, thumb = rng.uniform(0.45, 0.85), rng.uniform(0, 0.1), int(rng.choice((-1, 1)))
    width, bent = rng.uniform(9.5, 12), rng.uniform(0.65, 1)
    limb(-28 + thumb * 14j, -2 + thumb * 1j * rng.uniform(22, 34), width + 1, crease)
    for place, length in zip((-1.5, -0.5, 0.5, 1.5), (33, 41, 43, 39), strict=True):
        start = 1j * thumb * place * (width - 0.7)
        tip = start + cmath.rect(bent * length, thumb * place * spread + rng.normal(0, 0.03))
        limb(start - 8, tip, width, crease)
    limb(-40, -90, 30, 0.8)
    limb(-19, -30, 3.9 * width, 0.9)


def glasses(head: Head, rng: np.random.Generator) -> Cover:
    """Round or square frames, with clear, shining or dark lenses."""
    width, height, corner, rim = rng.uniform((13, 8, 2, 0.07), (17, 14, 5, 0.22))
    across = abs(abs(X - canvas.MIDDLE - rng.normal(0, 1)) - rng.uniform(17, 21.5)) / width
    radius = (across**corner + (abs(Y - EYES_Y - rng.uniform(0, 3)) / height) ** corner) ** (
        1 / corner
    )
    lens = ramp((1 - radius) * height)
    bridge = ramp(1.5 - abs(Y - EYES_Y + 3)) * ramp(X - head.outline.left)
    bridge = bridge * ramp(head.outline.right - X) * (1 - lens)
    frame = np.maximum(ramp((1 + rim - radius) * height) - lens, bridge)
    tint = rng.uniform(0.5, 0.95) if rng.random() < 0.2 else rng.uniform(0, 0.2)
    colour = np.array(any_colour(rng)) * rng.random() ** 2
    glass = np.full(3, 15 if tint > 0.4 else 200)
    colours = np.where(frame[..., None] > 0.3, colour, glass)
    return Cover(colours.astype(np.float32), np.maximum(frame, tint * lens).astype(np.float32))


def beard(head: Head, rng: np.random.Generator) -> Cover:
    outline = head.outline
    middle, width = (outline.left + outline.right) / 2, (outline.right - outline.left) / 2
    jaw = ellipse(middle, 76, width + 1, outline.chin - 76 + rng.uniform(0, 22), edge=4)
    cheeks = ellipse(outline.nose, 52, width + rng.uniform(-2, 8), rng.uniform(31, 38), edge=7)
    lips = ellipse(outline.nose, 96, 14, rng.uniform(2, 6), edge=3)
    strands = np.exp(0.2 * mottle(56, rng) + 0.15 * mottle(10, rng))
    shape = ramp(jaw * (1 - cheeks) * (1 - lips) * ramp((Y - 58) / 8) * strands * 1.2)
    hair = rng.choice((20, 30, 45, 80, 170)) * np.array([1, 0.8, 0.65]) ** rng.random()
    return Cover(canvas.tinted(strands, hair), shape * np.float32(rng.uniform(0.6, 1)))


def headscarf(head: Head, rng: np.random.Generator) -> Cover:
    outline = head.outline
    middle, width = (outline.left + outline.right) / 2, (outline.right - outline.left) / 2
    top, chin = rng.uniform(14, 38), outline.chin - rng.uniform(-2, 7)
    opening = ellipse(middle, (top + chin) / 2, width - rng.uniform(0, 5), (chin - top) / 2)
    wrap = np.maximum(ellipse(middle, 66, width + rng.uniform(8, 20), 72), ellipse(64, 135, 70, 40))
    folds = np.exp(rng.uniform(0.03, 0.2) * mottle(9, rng))
    return Cover((folds[..., None] * _cloth(rng)).astype(np.float32), wrap * (1 - opening))


def _cloth(rng: np.random.Generator) -> Layer:
    kind = rng.random()
    if kind < 0.25:
        return texture(rng, SIZE).astype(np.float32)
    usual = rng.choice([(235, 235, 235), (150, 195, 225), (25, 25, 28)]) * rng.uniform(0.7, 1.05)
    return np.asarray(usual if kind < 0.55 else any_colour(rng), np.float32)


def _skin(head: Head) -> Layer:
    return np.asarray(np.median(head.pixels[_CHEEKS > 0.5][:, :3], axis=0), np.float32)


def _blurred(layer: Layer, sigma: float) -> Layer:
    return np.asarray(cv2.GaussianBlur(layer.astype(np.float32), (0, 0), sigma), np.float32)
