"""Where things are in an aligned face, and the ways in which its shape and shading vary."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from toolkit.domain.contract import SIZE
from toolkit.network.trunks import WHOLE, Window
from toolkit.simulator.canvas import EYES_X, EYES_Y, MIDDLE, Layer, X, Y, ellipse


def eyes(width: float, height: float, edge: float, below: float = 0) -> Layer:
    """An ellipse at each eye, or that many pixels below it."""
    left, right = (ellipse(x, EYES_Y + below, width, height, edge) for x in EYES_X)
    return left + right


def _bump(x: float, y: float, width: float, height: float) -> Layer:
    return np.asarray(np.exp(-0.5 * (((X - x) / width) ** 2 + ((Y - y) / height) ** 2)))


def _bumps(below: float, width: float, height: float) -> Layer:
    left, right = (_bump(x, EYES_Y + below, width, height) for x in EYES_X)
    return left + right


_ACROSS, _DOWN = (X - MIDDLE) / 36, (Y - 68) / 40
_SURROUND = 1 - ellipse(MIDDLE, 68, 40, 54, edge=10)

# Each layer below is scaled to one standard deviation of what it stands for.
_SHADING = (  # logarithms of light
    0.3 * _ACROSS,
    0.15 * np.tanh(6 * _ACROSS),  # half of the face in shadow
    0.6 * _SURROUND,  # back light, or a flash in the dark
    0.25 * _DOWN,
    0.25 * _ACROSS**2,
    0.15 * _DOWN**2,
    0.12 * _ACROSS * _DOWN,
    0.3 * _SURROUND * _ACROSS,
    0.12 * eyes(14, 9, edge=8, below=-1),  # the sockets
    0.15 * (ellipse(MIDDLE, 83, 11, 4, edge=5) + ellipse(MIDDLE, 108, 22, 8, edge=8)),
    0.08 * ellipse(MIDDLE, 66, 7, 16, edge=10),  # the nose
)
_SIDEWAYS = (  # pixels
    2.1 * _bump(MIDDLE, 68, 14, 22),  # a turned head moves its nose most
    1.75 * (1 - _ACROSS**2),
    0.85 * _ACROSS,
    0.85 * _bumps(0, 5, 3),  # the gaze
    1.05 * _ACROSS * _DOWN,
)
_DOWNWARDS = (  # pixels
    1.75 * _bump(MIDDLE, 70, 14, 10),  # a nod
    1.4 * _DOWN,
    0.2 * (Y - EYES_Y) * _bumps(0, 8, 5),  # eyes that narrow or widen
    1.05 * _bump(MIDDLE, 43, 25, 4),  # the brows
    1.05 * _bumps(18, 10, 7),  # cheeks that a smile lifts
    1.4 * _ACROSS**2,
)
_PARTS = (
    eyes(9, 4.2, edge=2.5),
    ellipse(MIDDLE, 94, 19, 9, edge=4),
    ellipse(MIDDLE, 70, 29, 42, edge=8),
)
_SKIN = eyes(8, 6, 1, below=19) + ellipse(MIDDLE, 37, 14, 4) + ellipse(MIDDLE, 64, 4, 6)

# Every third pixel of the cheeks, the forehead and the bridge of the nose.
SKIN_SAMPLES = np.flatnonzero(_SKIN > 0.5)[::3]


@dataclass(frozen=True)
class Anatomy:
    """Those layers for one window, each flat, on one device."""

    shape: tuple[int, int]
    places: Tensor  # x and y from the picture's centre, and 1
    shading: Tensor
    sideways: Tensor
    downwards: Tensor
    parts: Tensor  # the eyes, the mouth and the inner face, over the whole picture
    skin_samples: Tensor


def anatomy(window: Window, device: torch.device) -> Anatomy:
    def flat(layers: Sequence[ArrayLike], part: Window = window) -> Tensor:
        cut = np.stack([np.broadcast_to(layer, (SIZE, SIZE))[part] for layer in layers])
        return torch.tensor(cut, dtype=torch.float32, device=device).flatten(1)

    rows, columns = window
    return Anatomy(
        shape=(rows.stop - rows.start, columns.stop - columns.start),
        places=flat((X - MIDDLE, Y - MIDDLE, np.ones_like(X))),
        shading=flat(_SHADING),
        sideways=flat(_SIDEWAYS),
        downwards=flat(_DOWNWARDS),
        parts=flat(_PARTS, WHOLE),
        skin_samples=torch.tensor(SKIN_SAMPLES, device=device),
    )
