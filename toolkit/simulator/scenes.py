"""Whole photos of nobody, for the face finder: drawn faces in a room, and rooms without one."""

import cmath

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from toolkit.domain.contract import SIZE
from toolkit.photos.align import Pixels

_MASK = ((30, 66), (64, 62), (98, 66), (92, 104), (64, 120), (36, 104))  # in an aligned face


def room(width: int, height: int, rng: np.random.Generator) -> Pixels:
    """A wall of blended colours, with things of any colour in front of it."""
    wall = Image.fromarray(rng.integers(30, 226, (3, 3, 3), np.uint8))
    picture = wall.resize((width, height), Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(picture)
    for _ in range(rng.integers(3, 30)):
        corner = rng.uniform(-0.1, 1, 2) * (width, height)
        far = corner + rng.lognormal(-2.3, 0.8, 2) * width
        shape = draw.ellipse if rng.random() < 0.5 else draw.rectangle
        shape([*corner, *far], tuple(rng.integers(256, size=3).tolist()))
    return np.asarray(picture)


def placed(face: Pixels, photo: Pixels, middle: complex, scale: complex) -> Pixels:
    """The photo with an aligned face blended in at x + iy. `scale`'s angle turns it clockwise."""
    back = 1 / scale
    origin = complex(SIZE, SIZE) / 2 - back * middle
    mapping = back.real, -back.imag, origin.real, back.imag, back.real, origin.imag
    outline = Image.new("L", (SIZE, SIZE))
    ImageDraw.Draw(outline).rounded_rectangle((6, 6, SIZE - 7, SIZE - 7), 30, 255)
    picture = Image.fromarray(photo)
    head, opacity = (
        layer.transform(picture.size, Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR)
        for layer in (Image.fromarray(face), outline.filter(ImageFilter.BoxBlur(4)))
    )
    return np.asarray(Image.composite(head, picture, opacity))


def masked(face: Pixels, colour: tuple[int, ...]) -> Pixels:
    """An aligned face with its cheeks, nose and mouth covered."""
    picture = Image.fromarray(face)
    ImageDraw.Draw(picture).polygon(_MASK, colour)
    return np.asarray(picture)


def selfie(face: Pixels, rng: np.random.Generator) -> Pixels:
    """A 240 x 320 photo of an aligned face, of any size, place and tilt that selfies have."""
    middle = complex(*rng.uniform(0.35, 0.65, 2) * (240, 320))
    scale = cmath.rect(rng.uniform(0.8, 2.2), rng.normal(0, 0.2))
    return placed(face, room(240, 320, rng), middle, scale)
