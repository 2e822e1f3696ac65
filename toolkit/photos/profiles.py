"""From the colour space that a photo declares to sRGB."""

import io
import re
import struct
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageCms

from toolkit.domain.colour import Floats, decode, encode
from toolkit.photos.errors import PhotoError
from toolkit.photos.exif import marks_adobe_rgb

Curve = Callable[[Floats], NDArray[np.floating]]  # encoded 0-1 to linear light
Conversion = Callable[[Image.Image], Image.Image]
Primaries = tuple[float, ...]  # x and y of white, red, green and blue

_SRGB = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_ADOBE_RGB = (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)

_HDR = "The photo is HDR (PQ or HLG). Export it in standard dynamic range."
_HDR_CURVES = (16, 18)  # PQ and HLG, as H.273 numbers them
_HDR_NAME = re.compile(r"(?<![A-Za-z])(?:PQ|HLG)(?![A-Za-z])|(?:ST|SMPTE)\W*2084")


def _power(gamma: float) -> Curve:
    return lambda encoded: encoded**gamma


# The code points of ITU-T H.273, as HEIC's nclx box and PNG's cICP chunk use them; 2 is
# "unspecified". Still pictures tagged with a video camera's curve (1, 6, 14, 15) are read as sRGB.
_CODED_PRIMARIES: dict[int, Primaries] = {
    1: _SRGB,
    2: _SRGB,
    5: (0.3127, 0.329, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),  # BT.601, 625 lines
    6: (0.3127, 0.329, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),  # BT.601, 525 lines
    9: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),  # BT.2020
    12: (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
}
_CODED_CURVES: dict[int, Curve] = {
    **dict.fromkeys((1, 2, 6, 13, 14, 15), decode),
    4: _power(2.2),
    8: _power(1),
}


def srgb_conversion(image: Image.Image, content: bytes) -> Conversion:
    """What makes any part of a photo 8-bit sRGB. Alpha is dropped; an untagged photo is sRGB."""
    if image.mode != "P" and Image.getmodebase(image.mode) == "L":  # one channel: no colour space
        depth = 257 if image.mode.startswith("I") else 1
        return lambda part: Image.fromarray(np.asarray(part.convert("F")) / depth).convert("RGB")
    coded = _code_points(image, content)
    if coded and coded[1] in _HDR_CURVES:
        raise PhotoError(_HDR)
    if profile := image.info.get("icc_profile"):
        if image.mode == "CMYK":
            return _profile_transform(profile, "CMYK").apply
        transform = _profile_transform(profile, "RGB")
        return lambda part: transform.apply(_in_rgb(part))
    space = _coded_space(*coded) if coded else _declared_space(image)
    if space is None or space == (_SRGB, decode):
        return _in_rgb
    return lambda part: _convert(_in_rgb(part), *space)


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode == "RGB":
        return image
    return (image.convert("RGBA") if image.mode == "P" else image).convert("RGB")


@lru_cache(maxsize=8)
def _profile_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            ImageCms.Flags.NOCACHE,  # threads share the transform
        )
    except ImageCms.PyCMSError as error:
        raise PhotoError(
            "The photo's colour profile is damaged or does not fit its pixels, so its colours "
            "are unknown. Export it again as sRGB."
        ) from error
    if mode == "RGB" and _is_hdr(profile, transform):
        raise PhotoError(_HDR)
    return transform


def _is_hdr(profile: bytes, transform: ImageCms.ImageCmsTransform) -> bool:
    """Whether an ICC profile stands for PQ or HLG, by its cicp tag, its name or its curve.

    Most hold a tone mapping for programs that know no HDR, which looks like an ordinary curve.
    """
    (count,) = struct.unpack_from(">I", profile, 128)
    for tag, start, _ in struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count]):
        if tag == b"cicp" and profile[start + 9] in _HDR_CURVES:
            return True
    if _HDR_NAME.search(ImageCms.getProfileDescription(io.BytesIO(profile))):
        return True
    greys = Image.frombytes("RGB", (2, 1), bytes([128] * 3 + [204] * 3))
    middle, light = np.asarray(transform.apply(greys))[0, :, 1]
    # Ordinary curves, from gamma 2.6 to linear, give 113-188 and 197-231.
    return bool(middle < 95 or light > 250)


def _code_points(image: Image.Image, content: bytes) -> tuple[int, int] | None:
    """The primaries and the curve, where the file gives them as H.273's numbers."""
    if image.format == "PNG":
        chunk = content.find(b"\0\0\0\4cICP", 0, content.find(b"IDAT"))  # Pillow skips it
        return (content[chunk + 8], content[chunk + 9]) if chunk >= 0 else None
    # Pillow also skips AVIF's nclx box, which lies in the container that it shares with HEIC.
    info = pillow_heif.open_heif(io.BytesIO(content)).info if image.format == "AVIF" else image.info
    nclx = info.get("nclx_profile")
    return (nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None


def _declared_space(image: Image.Image) -> tuple[Primaries, Curve] | None:
    """The colour space of a photo with neither an ICC profile nor code points."""
    if image.format == "PNG":
        return _png_space(image)
    return (_ADOBE_RGB, _power(563 / 256)) if marks_adobe_rgb(image) else None


def _png_space(image: Image.Image) -> tuple[Primaries, Curve] | None:
    if "srgb" in image.info:
        return None
    exponent = image.info.get("gamma") or 1 / 2.2  # writers put 1/2.2 to mean sRGB
    curve = decode if abs(exponent - 1 / 2.2) < 0.01 else _power(1 / exponent)
    primaries = tuple(image.info.get("chromaticity", _SRGB))
    if len(primaries) != len(_SRGB) or not np.allclose(primaries[:2], _SRGB[:2], atol=0.002):
        raise PhotoError("The photo declares a white other than D65. Export it as sRGB.")
    return primaries, curve


def _coded_space(primaries: int, curve: int) -> tuple[Primaries, Curve]:
    if primaries not in _CODED_PRIMARIES or curve not in _CODED_CURVES:
        raise PhotoError(
            f"The photo's colour space (primaries {primaries}, transfer {curve}) is not "
            "supported. Export it as sRGB or Display P3."
        )
    return _CODED_PRIMARIES[primaries], _CODED_CURVES[curve]


def _rgb_to_xyz(primaries: Primaries) -> Floats:
    x, y = np.reshape(primaries, (4, 2)).T
    xyz = np.stack([x, y, 1 - x - y])
    matrix: Floats = xyz[:, 1:] * np.linalg.lstsq(xyz[:, 1:], xyz[:, 0] / y[0])[0]
    return matrix


def _convert(image: Image.Image, primaries: Primaries, curve: Curve) -> Image.Image:
    matrix = np.linalg.solve(_rgb_to_xyz(_SRGB), _rgb_to_xyz(primaries)).astype(np.float32)
    to_linear = curve(np.arange(256) / 255).astype(np.float32)
    return Image.fromarray(encode(to_linear[np.asarray(image)] @ matrix.T))
