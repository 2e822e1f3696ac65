"""Heads to train on: real and drawn ones, in the aligned frame and with their outlines."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from recipes.finder.scenery import texture
from toolkit.data.manifest import EYES as EYE_COLUMNS
from toolkit.domain.colour import decode
from toolkit.domain.contract import SIZE
from toolkit.photos.align import Pixels
from toolkit.photos.decode import read_photo
from toolkit.simulator import camera, canvas
from toolkit.simulator.drawing import draw_head
from toolkit.simulator.people import choose_people
from toolkit_export.base.console import track

EYES = tuple(complex(x, canvas.EYES_Y) for x in canvas.EYES_X)

_MESH_SIZE = 192
_MESH_EYES = (70 + 76j, 122 + 76j)  # where the mesh likes the eyes in its input
# Points of MediaPipe's face mesh: each eye's corners and lids, then the outline's four.
_LIDS = ([33, 133, 160, 159, 158, 144, 145, 153], [263, 362, 387, 386, 385, 373, 374, 380])
_OUTLINE = [93, 323, 152, 4]
_MOST_DISAGREEMENT = 0.2  # eye distances between the mesh's eyes and the listed ones


@dataclass(frozen=True)
class Outline:
    """A face's extent, in pixels of the aligned frame."""

    left: float = 25
    right: float = 103
    chin: float = 119
    nose: float = 64


@dataclass(frozen=True)
class Head:
    """Aligned RGBA pixels, whose alpha is 0 beyond the photo."""

    pixels: Pixels
    outline: Outline


def view(pixels: Pixels, origin: complex, step: complex, size: int, border: int) -> Pixels:
    """The square whose point p shows the point origin + step * p, by one bilinear sample each."""
    first = origin + (step - 1) * (0.5 + 0.5j)
    matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(pixels, matrix, (size, size), None, flags, border), np.uint8)


class FaceMesh:
    """MediaPipe's face mesh, which marks eyes more closely than a detector does."""

    def __init__(self, model: Path) -> None:
        self._mesh = Interpreter(str(model), num_threads=1)
        self._mesh.allocate_tensors()

    def head(self, photo: Pixels, left: complex, right: complex) -> Head | None:
        """The face with about these eyes, aligned by the mesh's own, unless the two disagree."""
        mesh, step = self._mesh, (right - left) / (_MESH_EYES[1] - _MESH_EYES[0])
        origin = left - step * _MESH_EYES[0]
        shown = view(photo, origin, step, _MESH_SIZE, cv2.BORDER_REPLICATE)
        mesh.set_tensor(mesh.get_input_details()[0]["index"], shown[None] / np.float32(255))
        mesh.invoke()
        marks = mesh.get_tensor(mesh.get_output_details()[0]["index"]).reshape(-1, 3)
        points = origin + step * (marks @ (1, 1j, 0))
        eyes = np.array([points[lids].mean() for lids in _LIDS])
        agree = abs(eyes - (left, right)).max() < _MOST_DISAGREEMENT * abs(right - left)
        return _aligned(photo, eyes, points[_OUTLINE]) if agree else None


def real_heads(rows: pd.DataFrame, mesh: FaceMesh) -> list[Head]:
    """The heads in a manifest's photos, which has rough eye positions."""
    eyes = (rows[[*EYE_COLUMNS]].to_numpy(float).reshape(-1, 2, 2) @ (1, 1j)).tolist()
    photos = track([*zip(rows["image"], eyes, strict=True)], "Marking faces")
    return [head for image, pair in photos if (head := mesh.head(read_photo(image), *pair))]


def _aligned(photo: Pixels, eyes: NDArray[np.complex128], outline: NDArray[np.complex128]) -> Head:
    step = (eyes[1] - eyes[0]) / (EYES[1] - EYES[0])
    origin = eyes[0] - step * EYES[0]
    colour = view(photo, origin, step / 2, 2 * SIZE, cv2.BORDER_REPLICATE)
    inside = view(np.full(photo.shape[:2], 255, np.uint8), origin, step, SIZE, cv2.BORDER_CONSTANT)
    pixels = np.dstack([cv2.resize(colour, (SIZE, SIZE), interpolation=cv2.INTER_AREA), inside])
    left, right, chin, nose = ((outline - origin) / step).tolist()
    return Head(pixels, Outline(left.real, right.real, chin.imag, nose.real))


def drawn_heads(count: int, rng: np.random.Generator) -> list[Head]:
    """The simulator's heads, without the shift that it gives their eyes afterwards."""
    people = choose_people(280, rng)
    heads = []
    for index in track(range(count), "Drawing faces"):
        light, sensor = camera.random_illuminant(rng), camera.random_sensor(rng)
        skin = camera.seen_colour(people[index % len(people)].reflectance - 0.025, light, sensor)
        skin = np.maximum(skin, 0.003)
        backdrop = decode(texture(rng, SIZE) / np.float32(255))
        if rng.random() < 0.6:
            backdrop[:] = backdrop[0, 0]
        scene = draw_head(skin, rng.uniform(0.002, 0.025), backdrop, rng)
        picture = camera.develop(scene * np.float32(camera.automatic_exposure(skin, rng)), rng)
        heads.append(Head(np.dstack([picture, np.full((SIZE, SIZE), 255, np.uint8)]), Outline()))
    return heads
