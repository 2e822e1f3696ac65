"""The face in a photo's file. A large JPEG is decoded no larger than its face needs."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE
from toolkit.photos.crop import Crop, crop_face
from toolkit.photos.decode import decode_photo, decode_within, photo_bytes
from toolkit.photos.errors import RefusedError
from toolkit.photos.face import Face
from toolkit.photos.finder import Finder

MOST_PIXELS = 1 << 24  # a photo of 12 or 16 megapixels is decoded whole
# Reduced pixels between the eyes, so that each pixel of the crop is still a mean of 3 x 3 or more.
_LEAST_EYE_DISTANCE = 3 * SIZE * (RIGHT_EYE[0] - LEFT_EYE[0])


def crop_file(path: Path | str, finder: Finder) -> Crop:
    """A smaller face, and any refusal, is decided on the whole photo."""
    content = photo_bytes(path)
    pixels, factor = decode_within(content, MOST_PIXELS)
    if factor > 1:
        with suppress(RefusedError):
            crop = crop_face(pixels, None, finder)
            if crop.face.eye_distance >= _LEAST_EYE_DISTANCE:
                return replace(crop, face=Face.at(*(factor * eye for eye in crop.face.eyes)))
        del pixels
        pixels = decode_photo(content)
    return crop_face(pixels, None, finder)
