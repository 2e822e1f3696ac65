"""From a photo's pixels to the aligned face that the model may judge."""

from dataclasses import dataclass

import numpy as np

from toolkit.photos.advice import Advice, is_grey, retake_advice
from toolkit.photos.align import Pixels, align
from toolkit.photos.errors import Refusal, RefusedError
from toolkit.photos.face import MIN_EYE_DISTANCE, Face
from toolkit.photos.finder import BUILT_IN, Finder
from toolkit.photos.finding import Found

BLANK = 32  # levels; a picture with less contrast is blank or dark, whatever its colours were
GLANCE = 64  # the most rows, and columns, that tell whether a photo without a face is grey


@dataclass(frozen=True)
class Crop:
    """The model's input, the face that it shows, and how many faces the photo holds."""

    pixels: Pixels
    face: Face
    faces_found: int


def crop_face(pixels: Pixels, face: Face | None = None, finder: Finder = BUILT_IN) -> Crop:
    """Align the given face, or else the largest one found."""
    faces = [_given(face)] if face else finder.find(pixels)
    if not faces:
        _refuse_grey(pixels[:: len(pixels) // GLANCE + 1, :: pixels.shape[1] // GLANCE + 1])
        raise RefusedError(Refusal.NO_FACE)
    face = faces[0].face
    height, width = pixels.shape[:2]
    if not all(0 <= x <= width and 0 <= y <= height for x, y in (face.left_eye, face.right_eye)):
        raise RefusedError(
            Refusal.EYE_OUTSIDE,
            f"An eye lies outside the upright photo's {width} x {height} pixels. "
            "Show the whole face, or correct the eye positions.",
        )
    if face.eye_distance < MIN_EYE_DISTANCE:
        raise RefusedError(
            Refusal.TOO_SMALL,
            f"The face is too small to judge: its eyes are {int(face.eye_distance)} pixels apart, "
            f"and {MIN_EYE_DISTANCE} are needed. Move closer or use the full-size photo.",
        )
    aligned = align(pixels, face.left_eye, face.right_eye)
    _refuse_grey(aligned)
    if Advice.NO_COLOUR in retake_advice(aligned, face.eye_distance):
        raise RefusedError(Refusal.NO_COLOUR)
    if faces[0].covered:
        raise RefusedError(Refusal.CHEEKS_COVERED)
    return Crop(aligned, face, len(faces))


def _given(face: Face) -> Found:
    """Detectors disagree on whose left is meant, so given eyes are taken for an upright face's."""
    return Found(Face.at(*sorted(face.eyes, key=lambda eye: (eye.real, eye.imag))))


def _refuse_grey(pixels: Pixels) -> None:
    if is_grey(pixels) and np.ptp(pixels) > BLANK:
        raise RefusedError(Refusal.NO_COLOUR)
