"""Reasons to retake a photo. The Swift package and the Gradle module apply the same rules."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from toolkit.photos.face import MIN_EYE_DISTANCE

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
# In a sepia or otherwise toned photo, brightness alone decides each pixel's colour. In a colour
# photo lips, eyes, hair and the room differ from skin of the same brightness, even in warm light.
MIN_TONES = 64  # different levels of brightness; with fewer there is too little to tell by
CROP_BLOCK = 8  # pixels across the squares that average out noise and compression
FACE_BLOCK = 4  # finer, so that lips and eyes count where hair and wall are plain
MIN_OWN_COLOUR = 2.6  # levels that brightness leaves unexplained, in the crop or in the face
MIN_OWN_COLOUR_SHARE = 0.02  # of the face's brightness; enough in the crop, as dim colours are weak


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
    Advice.NO_COLOUR: "The photo has no colour, or only one hue. Retake it without a filter.",
    Advice.TOO_SMALL: "The face is too small. Move closer and retake the photo.",
}


def retake_advice(crop: NDArray[np.uint8], eye_distance: float) -> tuple[Advice, ...]:
    """What is wrong with an aligned crop whose eyes were `eye_distance` pixels apart."""
    face = crop[slice(*FACE_ROWS), slice(*FACE_COLUMNS)]
    brightest = face.max(axis=2)
    dark = np.mean(brightest >= LIT_LEVEL) < MIN_LIT_SHARE
    clipped = np.mean(brightest >= CLIPPED_LEVEL) > MAX_CLIPPED_SHARE
    applies = {
        Advice.TOO_DARK: dark,
        Advice.CLIPPED: clipped,
        Advice.NO_COLOUR: not dark and (not clipped if is_grey(face) else _is_toned(crop)),
        Advice.TOO_SMALL: eye_distance < MIN_EYE_DISTANCE,
    }
    return tuple(advice for advice in Advice if applies[advice])


def is_grey(pixels: NDArray[np.uint8]) -> bool:
    """Whether next to none of (H, W, 3) pixels have a colour."""
    return bool(np.mean(np.ptp(pixels, axis=2) >= COLOURED_SPREAD) < MIN_COLOURED_SHARE)


def _is_toned(crop: NDArray[np.uint8]) -> bool:
    """Whether the crop has next to no colour beyond what its brightness explains."""
    face = slice(*FACE_ROWS), slice(*FACE_COLUMNS)
    brightness = crop @ np.array([299, 587, 114]) // 1000
    tones = brightness.ravel()
    counts = np.bincount(tones)
    tints = crop[..., 0] - brightness, crop[..., 2] - brightness
    own = np.dstack(
        [t - np.bincount(tones, t.ravel())[brightness] / counts[brightness] for t in tints]
    )
    limit = min(MIN_OWN_COLOUR, MIN_OWN_COLOUR_SHARE * brightness[face].mean())
    return bool(
        np.count_nonzero(counts) >= MIN_TONES
        and _strength(own, CROP_BLOCK) < limit
        and _strength(own[face], FACE_BLOCK) < MIN_OWN_COLOUR
    )


def _strength(tints: NDArray[np.float64], block: int) -> float:
    """The root mean square of (H, W, 2) tints, once averaged over squares."""
    squares = tints.reshape(len(tints) // block, block, -1, block, 2).mean(axis=(1, 3))
    return float(np.sqrt(np.mean(np.sum(squares**2, axis=-1))))
