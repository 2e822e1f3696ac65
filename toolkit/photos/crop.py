"""From a photo's pixels to the aligned face that the model may judge."""

from dataclasses import dataclass

import numpy as np

from toolkit.photos.advice import Advice, is_grey, retake_advice
from toolkit.photos.align import Pixels, align
from toolkit.photos.errors import PhotoError
from toolkit.photos.face import MIN_EYE_DISTANCE, Face
from toolkit.photos.finder import BUILT_IN, Finder

_NO_COLOUR = (
    "The photo is greyscale or of one hue, as sepia is, so it holds no skin colour. "
    "Use a colour photo without a filter."
)
_BLANK = 32  # levels; a picture with less contrast is blank or dark, whatever its colours were


@dataclass(frozen=True)
class Crop:
    """The model's input, the face that it shows, and how many faces the photo holds."""

    pixels: Pixels
    face: Face
    faces_found: int


def crop_face(pixels: Pixels, face: Face | None = None, finder: Finder = BUILT_IN) -> Crop:
    """Align the given face, or else the largest one found."""
    faces = [face] if face else finder.find(pixels)
    if not faces:
        _refuse_grey(pixels[:: len(pixels) // 64 + 1, :: pixels.shape[1] // 64 + 1])
        raise PhotoError(
            "No face was found. Use an upright photo from the front, close enough that the face "
            "is not too small."
        )
    face = faces[0]
    height, width = pixels.shape[:2]
    if not all(0 <= x <= width and 0 <= y <= height for x, y in (face.left_eye, face.right_eye)):
        raise PhotoError(
            f"An eye lies outside the upright photo's {width} x {height} pixels. "
            "Show the whole face, or correct the eye positions."
        )
    if face.eye_distance < MIN_EYE_DISTANCE:
        raise PhotoError(
            f"The face is too small to judge: its eyes are {int(face.eye_distance)} pixels apart, "
            f"and {MIN_EYE_DISTANCE} are needed. Move closer or use the full-size photo."
        )
    aligned = align(pixels, face.left_eye, face.right_eye)
    _refuse_grey(aligned)
    if Advice.NO_COLOUR in retake_advice(aligned, face.eye_distance):
        raise PhotoError(_NO_COLOUR)
    return Crop(aligned, face, len(faces))


def _refuse_grey(pixels: Pixels) -> None:
    if is_grey(pixels) and np.ptp(pixels) > _BLANK:
        raise PhotoError(_NO_COLOUR)
