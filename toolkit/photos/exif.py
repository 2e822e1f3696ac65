"""The two things that EXIF says about pixels. Faults in its other tags do not matter."""

import struct
from contextlib import suppress

from PIL import ExifTags, Image

_MALFORMED = (OSError, SyntaxError, ValueError, TypeError, KeyError, OverflowError, struct.error)
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def turn_to_upright(image: Image.Image) -> Image.Transpose | None:
    """What the orientation tag asks of a loaded image.

    ImageOps.exif_transpose also writes every tag back, which fails on any of the wrong type.
    """
    with suppress(*_MALFORMED):
        orientation = image.getexif()[ExifTags.Base.Orientation]
        return _TO_UPRIGHT[orientation[0] if isinstance(orientation, bytes) else int(orientation)]
    return None


def marks_adobe_rgb(image: Image.Image) -> bool:
    """Cameras mark Adobe RGB as "uncalibrated" with the interoperability index R03."""
    with suppress(*_MALFORMED):
        exif = image.getexif()
        return bool(
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.ColorSpace] == 0xFFFF
            and exif.get_ifd(ExifTags.IFD.Interop)[ExifTags.Interop.InteropIndex] == "R03"
        )
    return False
