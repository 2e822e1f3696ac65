"""Reasons to retake a photo. The Swift package and the Gradle module apply the same rules."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from toolkit.shipping.contract import LEFT_EYE, RIGHT_EYE, SIZE

# Brows to lips and cheek to cheek, in the aligned crop; the background does not count.
FACE_ROWS = (44, 96)
FACE_COLUMNS = (40, 88)

# Darkness is judged by the brightest parts of the face (eye whites, shine), never by its mean,
# which would take dark skin for a bad photo.
LIT_LEVEL = 56
MIN_LIT_SHARE = 0.02
CLIPPED_LEVEL = 254
MAX_CLIPPED_SHARE = 0.2
COLOURED_SPREAD = 4  # between a pixel's largest and smallest channel
MIN_COLOURED_SHARE = 0.02
MIN_EYE_DISTANCE = round((RIGHT_EYE[0] - LEFT_EYE[0]) * SIZE)  # below it, the crop is enlarged


class Advice(StrEnum):
    TOO_DARK = "too_dark"
    CLIPPED = "clipped"
    NO_COLOUR = "no_colour"
    TOO_SMALL = "too_small"

    @property
    def message(self) -> str:
        return _MESSAGES[self]


_MESSAGES = {
    Advice.TOO_DARK: "The photo is too dark. Face a window or a lamp and retake it.",
    Advice.CLIPPED: "The face is overexposed. Move out of direct light and retake the photo.",
    Advice.NO_COLOUR: "The photo has no colour. Retake it without a filter.",
    Advice.TOO_SMALL: "The face is too small. Move closer and retake the photo.",
}


def retake_advice(crop: NDArray[np.uint8], eye_distance: float) -> tuple[Advice, ...]:
    """What is wrong with an aligned crop whose eyes were `eye_distance` pixels apart."""
    face = crop[slice(*FACE_ROWS), slice(*FACE_COLUMNS)]
    brightest = face.max(axis=2)
    dark = np.mean(brightest >= LIT_LEVEL) < MIN_LIT_SHARE
    clipped = np.mean(brightest >= CLIPPED_LEVEL) > MAX_CLIPPED_SHARE
    grey = np.mean(brightest - face.min(axis=2) >= COLOURED_SPREAD) < MIN_COLOURED_SHARE
    applies = {
        Advice.TOO_DARK: dark,
        Advice.CLIPPED: clipped,
        Advice.NO_COLOUR: grey and not dark and not clipped,
        Advice.TOO_SMALL: eye_distance < MIN_EYE_DISTANCE,
    }
    return tuple(advice for advice in Advice if applies[advice])
