"""Pictures without a face: photos from a folder, and textures made from nothing."""

import string
import zlib
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from toolkit.photos.align import Pixels
from toolkit.photos.decode import photos_below

Use = Literal["training", "choosing", "measuring"]

_TENTHS: dict[Use, range] = {
    "training": range(7),
    "choosing": range(7, 8),
    "measuring": range(8, 10),
}


def faceless_photos(folder: Path, use: Use) -> list[Path]:
    """The folder's photos that are kept for one use, as a hash of the file's name decides."""
    paths = photos_below(folder)
    return [path for path in paths if zlib.crc32(path.name.encode()) % 10 in _TENTHS[use]]


def any_colour(rng: np.random.Generator) -> list[float]:
    """Levels 0-255: like skin, nearly grey, or anything."""
    kind = rng.random()
    if kind < 0.25:
        colour = rng.uniform(50, 250) * np.array([1, 0.76, 0.62]) ** rng.uniform(0.5, 1.6)
    elif kind < 0.65:
        colour = rng.uniform(5, 255) * rng.lognormal(0, 0.1, 3)
    else:
        colour = rng.uniform(0, 255, 3)
    return [float(level) for level in colour.clip(0, 255)]


def texture(rng: np.random.Generator, size: int) -> Pixels:
    """A wall with nothing on it, or with clouds, heaped shapes, leaves, text, stripes or noise."""
    picture = np.full((size, size, 3), any_colour(rng), np.uint8)
    layers = (_clouds, _shapes, _shapes, _leaves, _text, _stripes, _noise)
    for index in rng.integers(len(layers), size=rng.choice((0, 1, 1, 1, 2, 2, 3))):
        picture = layers[index](picture, rng)
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 1.5)), np.uint8)


def _clouds(picture: Pixels, rng: np.random.Generator) -> Pixels:
    size = picture.shape[:2]
    field = np.zeros(picture.shape, np.float32)
    for cells in (3, 6, 12, 24, 48):
        coarse = rng.normal(size=(cells, cells, 1)) + 0.2 * rng.normal(size=(cells, cells, 3))
        coarse *= 0.4 * rng.random() ** 2
        field += cv2.resize(coarse.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    return np.asarray((picture * np.exp(field)).clip(0, 255), np.uint8)


def _shapes(picture: Pixels, rng: np.random.Generator) -> Pixels:
    size, tilt = len(picture), rng.uniform(0, 180)
    for _ in range(int(rng.lognormal(2.7, 0.9))):
        middle, sides = rng.uniform(0, size, 2), size * rng.lognormal(-2, 0.9, 2)
        if rng.random() < 0.5:
            box = (middle.tolist(), sides.tolist(), rng.uniform(0, 180))
            cv2.ellipse(picture, box, any_colour(rng), -1)
        else:
            corners = cv2.boxPoints((middle.tolist(), sides.tolist(), tilt))
            cv2.fillConvexPoly(picture, corners.astype(np.int32), any_colour(rng))
    return picture


def _leaves(picture: Pixels, rng: np.random.Generator) -> Pixels:
    size, colour = len(picture), np.array([rng.uniform(30, 200), 130, rng.uniform(20, 80)])
    length = size * rng.lognormal(-1.3, 0.6)
    along = np.linspace(0, 1, 12)
    edge = along + 0.25j * np.sin(np.pi * along)
    for _ in range(min(int(rng.uniform(1, 4) * (size / length) ** 2) + 1, 120)):
        stalk = complex(*rng.uniform(0, size, 2))
        blade = stalk + length * np.exp(2j * np.pi * rng.random()) * np.r_[edge, edge[::-1].conj()]
        points = blade.view(float).reshape(-1, 2).astype(np.int32)
        shade = colour * rng.lognormal(-0.2, 0.4)
        cv2.fillConvexPoly(picture, points, shade.tolist())
        cv2.line(picture, points[0].tolist(), points[11].tolist(), (0.6 * shade).tolist())
    return picture


def _text(picture: Pixels, rng: np.random.Generator) -> Pixels:
    height, colour, font = int(rng.uniform(6, 50)), any_colour(rng), int(rng.integers(8))
    for row in range(height, len(picture), height):
        line = "".join(rng.choice(list(string.ascii_letters + string.digits + " " * 12), 40))
        cv2.putText(picture, line, (2, row), font, height / 36, colour, 1 + height // 18)
    return picture


def _stripes(picture: Pixels, rng: np.random.Generator) -> Pixels:
    y, x = np.indices(picture.shape[:2])
    across, down = rng.normal(0, 0.25, 2)
    wave = np.sin(across * x + down * y) * np.cos(rng.integers(2) * (across * y - down * x))
    picture[wave > rng.uniform(0, 0.8)] = any_colour(rng)
    return picture


def _noise(picture: Pixels, rng: np.random.Generator) -> Pixels:
    noise = rng.uniform(5, 80) * rng.standard_normal(picture.shape, np.float32)
    return np.asarray((picture + noise).clip(0, 255), np.uint8)


def recoloured(photo: Pixels, rng: np.random.Generator) -> Pixels:
    """The photo's shapes in other colours, often those of skin, so that colour proves nothing."""
    weights = rng.dirichlet(np.ones(3))
    mixing = np.outer(np.array([1.2, 0.85, 0.65]) ** rng.uniform(0.5, 1.5), weights)
    if rng.random() < 0.4:
        mixing = np.eye(3)[rng.permutation(3)]
    return np.asarray(cv2.transform(255 - photo if rng.random() < 0.3 else photo, mixing), np.uint8)


def below_the_face(portrait: Pixels, eye_row: float, eye_distance: float) -> Pixels:
    """A portrait from the mouth down: a chin, a neck, clothes and the wall behind."""
    return portrait[min(int(eye_row + 1.1 * eye_distance), len(portrait) - 32) :]
