"""From a photo's pixels to the aligned face that the model may judge."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from toolkit.photos.advice import Advice, retake_advice
from toolkit.photos.align import Pixels, align
from toolkit.photos.decode import GREYSCALE
from toolkit.photos.detect import find_faces
from toolkit.photos.errors import PhotoError
from toolkit.photos.face import MIN_EYE_DISTANCE, Face

_GREY_SPREAD = 3  # levels between channels that compression leaves in a greyscale photo


@dataclass(frozen=True)
class Crop:
    """The model's input, the face that it shows, and how many faces the photo holds."""

    pixels: Pixels
    face: Face
    faces_found: int


def crop_face(
    pixels: Pixels, face: Face | None = None, face_model: Path | str | None = None
) -> Crop:
    """Align the given face, or else the largest one found."""
    if _is_grey(pixels[:: max(len(pixels) // 64, 1), :: max(pixels.shape[1] // 64, 1)]):
        raise PhotoError(GREYSCALE)
    faces = [face] if face else find_faces(pixels, face_model)
    if not faces:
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
    if Advice.NO_COLOUR in retake_advice(aligned, face.eye_distance):
        raise PhotoError(
            "The photo is greyscale or of one hue, as sepia is, so it holds no skin colour. "
            "Use a colour photo without a filter."
        )
    return Crop(aligned, face, len(faces))


def _is_grey(pixels: Pixels) -> bool:
    """Whether a picture has contrast but no colour. A blank one is left to have no face."""
    red, green, blue = np.moveaxis(pixels, -1, 0).astype(np.int16)
    coloured = (abs(red - green) > _GREY_SPREAD) | (abs(blue - green) > _GREY_SPREAD)
    return bool(coloured.mean() < 0.005 and np.ptp(green) > 32)
