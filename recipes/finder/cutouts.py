"""Heads made ready for pasting: dressed, and cut out of their photos in several ways."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from recipes.finder import covers
from recipes.finder.heads import Head
from toolkit.photos.align import Pixels
from toolkit.simulator.canvas import MIDDLE, X, Y, blend, ellipse, ramp
from toolkit_export.base.console import track

_HIDING = (*[covers.mask] * 5, *[covers.hands] * 5, covers.lowered_mask, covers.lowered_hands)
_HARMLESS = (covers.glasses, covers.glasses, covers.beard, covers.headscarf)
_FRAME = ramp((MIDDLE - np.maximum(abs(X - MIDDLE), abs(Y - MIDDLE)) - 1) / 3)


@dataclass(frozen=True)
class Cutout:
    """Aligned RGBA pixels, and whether the cheeks are covered: 1, 0, or NaN for partly."""

    pixels: Pixels
    covered: float


def cut_out(
    heads: Sequence[Head], portraits: Sequence[Head], rng: np.random.Generator
) -> list[Cutout]:
    """Each head twice: once bare, and once with a mask or hands."""
    cutouts = []
    for head in track(heads, "Dressing faces"):
        for hidden in (False, True):
            dressed, share = _with_surround(head, portraits, rng), 0.0
            if rng.random() < 0.25:
                dressed = covers.wearing(dressed, _HARMLESS[rng.integers(4)](head, rng), rng)
            if hidden:
                cover = _HIDING[rng.integers(len(_HIDING))](head, rng)
                dressed, share = covers.wearing(dressed, cover, rng), cover.share_of_cheeks
            covered = (
                1 if share > covers.COVERED_SHARE else 0 if share < covers.BARE_SHARE else np.nan
            )
            cutouts.append(Cutout(dressed.pixels, covered))
    return cutouts


def _with_surround(head: Head, portraits: Sequence[Head], rng: np.random.Generator) -> Head:
    """The whole photo, the head's shape alone, or the face in a portrait's hair and shoulders."""
    outline, kind = head.outline, rng.random()
    middle, width = (outline.left + outline.right) / 2, (outline.right - outline.left) / 2
    colours = head.pixels[..., :3].astype(np.float32)
    inside = np.asarray(cv2.blur(cv2.erode(head.pixels[..., 3], np.ones((5, 5))), (5, 5)) / 255)
    shape = np.maximum(
        ellipse(middle, 58, width + rng.uniform(3, 16), rng.uniform(60, 72), rng.uniform(2, 8)),
        ellipse(middle, 140, rng.uniform(30, 70), 35, edge=4),
    )
    if kind < 0.35:
        opacity = inside
    elif kind < 0.65:
        opacity = shape * (inside if rng.random() < 0.5 else 1)
    else:
        portrait = portraits[int(rng.integers(len(portraits)))].pixels[..., :3].astype(np.float32)
        match = (colours[60:84, 44:84].mean((0, 1)) + 4) / (portrait[60:84, 44:84].mean((0, 1)) + 4)
        face = inside * ellipse(middle, 66, width + 5, outline.chin - 60, edge=8)
        colours = blend((portrait * match).astype(np.float32), colours, face.astype(np.float32))
        opacity = shape if rng.random() < 0.6 else np.ones_like(shape)
    pixels = np.dstack([colours, 255 * opacity * _FRAME]).clip(0, 255).astype(np.uint8)
    return Head(pixels, outline)
