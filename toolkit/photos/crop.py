"""From a photo's pixels to the aligned face that the model may judge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from toolkit.domain.quality_contract import MAX_FLAW
from toolkit.photos.advice import Advice
from toolkit.photos.align import MAX_SAMPLES, Pixels, align
from toolkit.photos.errors import PhotoError, Refusal, RefusedError
from toolkit.photos.face import MIN_EYE_DISTANCE, Face
from toolkit.photos.finder import BUILT_IN, Finder
from toolkit.photos.finding import Found


@dataclass(frozen=True)
class Crop:
    """The model's input, the face that it shows, how many the photo holds, and why to retake it."""

    pixels: Pixels
    face: Face
    faces_found: int
    advice: tuple[Advice, ...] = ()


def crop_face(pixels: Pixels, face: Face | None = None, finder: Finder = BUILT_IN) -> Crop:
    """Align the given face, or else the largest one found."""
    return crop_first(pixels, [_given(face)] if face else finder.find(pixels), finder)


def crop_first(
    pixels: Pixels, faces: Sequence[Found], finder: Finder, samples: int = MAX_SAMPLES
) -> Crop:
    """Align the first of these faces, or refuse it."""
    if not faces:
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
    if faces[0].covered:  # first, since a white mask can make a face look of one hue
        raise RefusedError(Refusal.CHEEKS_COVERED)
    aligned = align(pixels, face.left_eye, face.right_eye, samples)
    flaws = finder.quality(aligned[None])
    if not all(math.isfinite(flaw.item()) for flaw in flaws.values()):
        raise PhotoError("The photo's quality is not finite. Run `toolkit check` on the model.")
    if flaws["no_colour"] > MAX_FLAW:
        raise RefusedError(Refusal.NO_COLOUR)
    return Crop(aligned, face, len(faces), tuple(one for one in Advice if flaws[one] > MAX_FLAW))


def _given(face: Face) -> Found:
    """Detectors disagree on whose left is meant, so given eyes are taken for an upright face's."""
    return Found(Face.at(*sorted(face.eyes, key=lambda eye: (eye.real, eye.imag))))
