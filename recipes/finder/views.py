"""Batches of views as the search will show them: whole scenes, close-ups, and no face at all."""

import cmath
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recipes.finder.cutouts import Cutout
from recipes.finder.heads import EYES, view
from toolkit.domain.finder_contract import VIEW, VIEW_EYES
from toolkit.photos.align import Pixels

_MIDDLE, _SPAN = sum(VIEW_EYES) / 2, VIEW_EYES[1] - VIEW_EYES[0]
# Where each kind of view starts or ends, on a scale of 0 to 1. Far faces follow the close ones.
_CLOSE, _WRONG, _FACELESS, _HARD = 0.4, 0.67, 0.78, 0.86
_HARD_SCENES = 20_000  # the most that are remembered
_WARMTH = torch.tensor([[1.0], [0.0], [-1.3]])
_ENLARGE = functional.interpolate(torch.eye(4)[None], VIEW, mode="linear")[0]


@dataclass(frozen=True)
class Scene:
    """A view of one faceless picture, whose point p shows the picture's origin + step * p."""

    picture: int
    origin: complex
    step: complex


@dataclass(frozen=True)
class Batch:
    """Views (N, VIEW, VIEW, 3), the complex eyes (N, 2), NaN without a face, and `covered` (N,)."""

    images: Tensor
    eyes: Tensor
    covered: Tensor
    scenes: list[Scene]


class Views:
    """Draws batches, and shows again the faceless views that were mistaken for faces."""

    def __init__(
        self, cutouts: Sequence[Cutout], scenery: Sequence[Pixels], rng: np.random.Generator
    ) -> None:
        self._bare = [cutout for cutout in cutouts if cutout.covered == 0]
        self._cutouts, self._rng = cutouts, rng
        self._scenery = [np.dstack([one, one[..., 0]]) for one in scenery]  # RGBA warps faster
        self._hard: deque[Scene] = deque(maxlen=_HARD_SCENES)
        self._noise = torch.from_numpy(rng.standard_normal((1024, 3, VIEW, VIEW), np.float32))

    def remember(self, scene: Scene, left: complex, right: complex) -> None:
        """Keep the close-up that the search would take next, of eyes that are not there."""
        step = scene.step * (right - left) / _SPAN
        if 0.15 < abs(step) < 6:
            origin = scene.origin + scene.step * left - step * VIEW_EYES[0]
            self._hard.append(Scene(scene.picture, origin, step))

    def batch(self, count: int) -> Batch:
        rng = self._rng
        planes = np.zeros((count, 2, 4, VIEW, VIEW), np.uint8)  # RGBA of the scene and the head
        eyes, covered = np.full((count, 2), np.nan, np.complex64), np.full(count, np.nan)
        scenes = []
        for index, kind in enumerate(rng.random(count).tolist()):
            scene = self._scene(hard=kind > _HARD)
            scenes.append(scene)
            picture = self._scenery[scene.picture]
            layers = [view(picture, scene.origin, scene.step, VIEW, cv2.BORDER_REFLECT)]
            if kind < _FACELESS:
                among = self._bare if rng.random() < 0.3 else self._cutouts
                cutout = among[int(rng.integers(len(among)))]
                middle, span = _close(rng) if kind < _CLOSE else _far(rng, wrong=kind > _WRONG)
                layers.append(_placed(cutout.pixels, middle, span, rng))
                eyes[index], covered[index] = (middle - span / 2, middle + span / 2), cutout.covered
            if rng.random() < (0.15 if kind < _CLOSE or kind > _HARD else 0.6):
                _end_photo(layers, eyes[index], rng)
            blur = rng.uniform(0.4, 1.1) if rng.random() < 0.2 else 0
            for layer, target in zip(layers, planes[index], strict=False):
                cv2.split(cv2.GaussianBlur(layer, (3, 3), blur) if blur else layer, [*target])
        images = self._photograph(*torch.from_numpy(planes).unbind(1))
        return Batch(images, torch.from_numpy(eyes), torch.from_numpy(covered).float(), scenes)

    def _scene(self, hard: bool) -> Scene:
        rng = self._rng
        x, y, zoom, turn = rng.standard_normal(4).tolist()
        if hard and self._hard:
            scene = self._hard[rng.integers(len(self._hard))]
            step = scene.step * cmath.exp(0.04 * complex(zoom, turn))
            return Scene(scene.picture, scene.origin + step * complex(x, y), step)
        picture = int(rng.integers(len(self._scenery)))
        height, width = self._scenery[picture].shape[:2]
        tilt = math.pi / 2 * rng.integers(4) + turn**3 / 4
        step = cmath.rect(height / VIEW * min(0.5 * math.exp(0.6 * zoom), 1.2), tilt)
        middle = complex(width * (0.5 + x / 6), height * (0.5 + y / 6))
        return Scene(picture, middle - step * VIEW * (0.5 + 0.5j), step)

    def _photograph(self, behind: Tensor, front: Tensor) -> Tensor:
        """Paste, and vary light, colour and noise. Skin and scene are lit apart."""

        def normal(spread: float, *shape: int) -> Tensor:
            return spread * torch.randn(len(front), *shape)

        front = front.float()
        light = behind[:, :3].float()
        light *= normal(0.3, 1, 1, 1).exp()
        light.lerp_(front[:, :3] * (normal(0.25, 1, 1, 1) - 0.1).exp(), front[:, 3:] / 255)

        dimmed = torch.rand(len(front), 1, 1, 1) ** 5 * 1.7
        field = normal(0.25, 1, 4, 4) * torch.rand(len(front), 1, 1, 1) + normal(0.2, 1, 1, 1)
        light *= _ENLARGE.T @ (field + 0.15 - dimmed).exp() @ _ENLARGE
        saturation = normal(0.35, 1, 1).exp()
        mixing = saturation * torch.eye(3) + (1 - saturation) / 3
        mixing = mixing * (normal(0.06, 3, 1) + normal(0.09, 1, 1) * _WARMTH).exp() / 128
        light = (mixing @ light.flatten(2)).view_as(light).clamp_(min=0.004)
        light.log_().mul_(normal(0.2, 1, 1, 1).exp()).exp_().mul_(128)

        start = int(self._rng.integers(len(self._noise) - len(light)))
        light.addcmul_(self._noise[start : start + len(light)], normal(0.7, 1, 1, 1).exp() * 1.2)
        light += 30 * torch.rand(len(light), 1, 1, 1) ** 6  # flare
        return light.clamp_(0, 255).round_().permute(0, 2, 3, 1)


def _close(rng: np.random.Generator) -> tuple[complex, complex]:
    """The point between the eyes and the span from left to right, after a rough or a good guess."""
    error = 0.15 if rng.random() < 0.45 else 0.06
    x, y, zoom, turn = (error * rng.standard_normal(4)).tolist()
    return _MIDDLE + _SPAN * complex(x, y), _SPAN * cmath.exp(complex(1.1 * zoom, 1.4 * turn))


def _far(rng: np.random.Generator, wrong: bool) -> tuple[complex, complex]:
    """A face anywhere. A wrong one is not upright, or has other parts where its eyes should be."""
    x, y, zoom, turn, kind = rng.random(5).tolist()
    size, roll = 4.5 * 7**zoom, (2 * turn - 1) * (0.9 if kind < 0.35 else 0.25)
    middle = VIEW * complex(0.03 + 0.94 * x, 0.03 + 0.94 * y)
    middle += (_MIDDLE - middle) * min(size / 36, 0.85)
    if wrong and kind < 0.6:
        roll = math.pi / 2 * rng.choice((-1, 1, 2, 2)) + 0.25 * rng.standard_normal()
        if kind < 0.35:  # as a close-up of an upright face would frame it
            size = 24 * math.exp(0.5 * zoom - 0.35)
            middle = _MIDDLE + 10j - cmath.rect(0.45 * size, roll + math.pi / 2)
            middle += 16 * complex(x - 0.5, y - 0.5)
    elif wrong:
        size = 18 * 4 ** (zoom**2)
        middle = _MIDDLE + size * complex(2.6 * x - 1.3, 2.4 * y - 1.6)
    return middle, cmath.rect(size, roll)


def _placed(pixels: Pixels, middle: complex, span: complex, rng: np.random.Generator) -> Pixels:
    """A cutout in the view. Like the search's own views, a much reduced one is a little jagged."""
    step = (EYES[1] - EYES[0]) / span
    origin = sum(EYES) / 2 - step * middle
    coarsest = 1.5 + rng.random()
    while abs(step) > coarsest:
        half = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        pixels, origin, step = np.asarray(half, np.uint8), origin / 2, step / 2
    if rng.random() < 0.5:
        pixels = np.asarray(cv2.flip(pixels, 1), np.uint8)
    return view(pixels, origin, step, VIEW, cv2.BORDER_CONSTANT)


def _end_photo(layers: Sequence[Pixels], eyes: np.ndarray, rng: np.random.Generator) -> None:
    """Repeat the edge pixels beyond two opposite sides, as happens where a photo ends."""
    across = rng.random() < 0.5
    first, last = int(rng.integers(16)), VIEW - 1 - int(rng.integers(16))
    if not np.isnan(eyes[0]):
        places, margin = eyes.real if across else eyes.imag, 0.3 * abs(eyes[1] - eyes[0])
        first = max(min(first, int(places.min() - margin)), 0)
        last = min(max(last, int(places.max() + (1 if across else 4) * margin)), VIEW - 1)
    for layer in layers:
        whole = layer.view(np.uint32)[..., 0]
        lines = whole.T if across else whole
        lines[:first], lines[last + 1 :] = lines[first], lines[last]
