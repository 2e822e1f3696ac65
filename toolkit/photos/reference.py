"""A surface of known colour in a photo, and the patch of it that the graph is shown."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from toolkit.domain.reference_contract import PAPER_LAB, PATCH_SIDE, PATCH_SQUARES
from toolkit.photos.align import Pixels, resample
from toolkit.photos.errors import Refusal, RefusedError
from toolkit.photos.face import Face
from toolkit_export.base.errors import InputError

MIN_REFERENCE_SIDE = 12  # pixels; compression smears colour over less
PATCH_SAMPLES = 4  # along each side of a pixel
# The face is a circle. Both are in eye distances, and its middle lies below the eyes'.
FACE_DROP = 0.35
FACE_RADIUS = 1.25
# A darker or more vivid surface reflects too little of some part of the light to measure it.
MIN_REFERENCE_LIGHTNESS = 30.0
MAX_REFERENCE_CHROMA = 30.0


@dataclass(frozen=True)
class Reference:
    """A rectangle in the upright photo's pixels, and the colour of the surface that fills it."""

    rectangle: tuple[float, float, float, float]  # left, top, width, height
    lab: tuple[float, float, float] = PAPER_LAB

    def __post_init__(self) -> None:
        rectangle = _numbers(self.rectangle, "rectangle", "X,Y,W,H")
        if min(rectangle[2:]) <= 0:
            raise InputError(
                "The reference's width and height are {:g} and {:g}. Give X,Y,W,H with both "
                "above 0.".format(*rectangle[2:])
            )
        lightness, *tint = lab = _numbers(self.lab, "colour", "L,a,b")
        chroma = math.hypot(*tint)
        if not MIN_REFERENCE_LIGHTNESS <= lightness <= 100 or chroma > MAX_REFERENCE_CHROMA:
            raise InputError(
                f"The reference's colour has L* {lightness:g} and chroma {chroma:.3g}. Use a "
                f"surface with L* from {MIN_REFERENCE_LIGHTNESS:g} to 100 and chroma up to "
                f"{MAX_REFERENCE_CHROMA:g}, such as a grey card, which is 50,0,0."
            )
        object.__setattr__(self, "rectangle", rectangle)
        object.__setattr__(self, "lab", lab)

    @classmethod
    def parse(cls, rectangle: str, lab: str | None = None) -> Self:
        """From "X,Y,W,H" and "L,a,b"."""
        given: list[Any] = [text.split(",") for text in (rectangle, lab) if text is not None]
        return cls(*given)


def _numbers(given: Iterable[float], what: str, form: str) -> tuple[float, ...]:
    count = len(form.split(","))
    try:
        values = () if isinstance(given, str) else tuple(map(float, given))
    except (TypeError, ValueError):
        values = ()
    if len(values) != count or not all(map(math.isfinite, values)):
        shown = ",".join(map(str, given)) if isinstance(given, list | tuple) else given
        raise InputError(f"The reference's {what} must be {count} numbers, {form}, not {shown!r}.")
    return values


def cut_patch(pixels: Pixels, reference: Reference, face: Face) -> Pixels:
    """The largest squares that the rectangle holds, at its start, middle and end."""
    left, top, width, height = reference.rectangle
    if min(left, top) < 0 or left + width > pixels.shape[1] or top + height > len(pixels):
        raise RefusedError(
            Refusal.REFERENCE_OUTSIDE,
            f"The reference reaches outside the upright photo's {pixels.shape[1]} x {len(pixels)} "
            "pixels. Give its left edge, top edge, width and height.",
        )
    if (side := min(width, height)) < MIN_REFERENCE_SIDE:
        raise RefusedError(
            Refusal.REFERENCE_TOO_SMALL,
            f"The reference is {width:g} x {height:g} pixels, and {MIN_REFERENCE_SIDE} each way "
            "are needed. Mark more of the sheet.",
        )
    left_eye, right_eye = face.eyes
    middle = (left_eye + right_eye) / 2 + 1j * FACE_DROP * (right_eye - left_eye)
    nearest = complex(
        np.clip(middle.real, left, left + width), np.clip(middle.imag, top, top + height)
    )
    if abs(nearest - middle) < FACE_RADIUS * face.eye_distance:
        raise RefusedError(Refusal.REFERENCE_ON_FACE)
    corners = complex(left, top) + np.linspace(
        0, complex(width - side, height - side), PATCH_SQUARES
    )
    step = side / PATCH_SIDE
    return np.vstack([resample(pixels, at, step, PATCH_SIDE, PATCH_SAMPLES) for at in corners])
