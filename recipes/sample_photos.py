"""Write the tagged files that the web package decodes to learn what a browser does to colours.

python -m recipes.sample_photos

Each is a row of patches, and comes with the colours that Python reads in it.
"""

import base64
import io
import json
import struct
import zlib
from typing import Any

import colour
import numpy as np
from PIL import ExifTags, Image

from toolkit.photos.decode import decode_photo
from toolkit_export.run.web.runtime import ENGINE

PATCH = 8  # pixels: one block of a JPEG
# As stored: three skin colours, a grey, and two that are vivid but inside sRGB.
STORED = (
    (70, 45, 35),
    (170, 115, 85),
    (232, 190, 165),
    (99, 99, 99),
    (190, 70, 60),
    (90, 130, 200),
)

_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0" {}/>'
    "</rdf:RDF></x:xmpmeta>"
)
_ISO_GAIN_MAP = b"urn:iso:std:iso:ts:21496:-1\0" + bytes(4)  # and its two version numbers


def compact_profile(name: str, curve: tuple[float, ...]) -> bytes:
    """An ICC profile of version 4, with a parametric curve, as phones write."""
    space, d50 = colour.RGB_COLOURSPACES[name], np.array([0.9642, 1, 0.8249])
    adapt = colour.adaptation.matrix_chromatic_adaptation_VonKries
    matrix = adapt(colour.xy_to_XYZ(space.whitepoint), d50, "Bradford") @ space.matrix_RGB_to_XYZ

    def fixed(values: Any) -> bytes:
        return struct.pack(f">{len(values)}i", *(round(65536 * value) for value in values))

    points = zip((b"wtpt", b"rXYZ", b"gXYZ", b"bXYZ"), (d50, *matrix.T), strict=True)
    tags = {tag: b"XYZ \0\0\0\0" + fixed(xyz) for tag, xyz in points}
    formula = struct.pack(">4s4xH2x", b"para", {1: 0, 5: 3}[len(curve)]) + fixed(curve)
    tags |= dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), formula)
    start, table, data = 132 + 12 * len(tags), b"", b""
    for tag, body in tags.items():
        table += struct.pack(">4sII", tag, start + len(data), len(body))
        data += body
    header = struct.pack(">I4xB3x12s12x4s28x", start + len(data), 4, b"mntrRGB XYZ ", b"acsp")
    return (header + fixed(d50)).ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data


def saved(picture: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, quality=100, subsampling="4:4:4", optimize=True, **options)
    return file.getvalue()


def with_gain_map(picture: Image.Image, profile: bytes) -> bytes:
    """A JPEG whose second picture asks for four times the light, in ISO's terms and Adobe's."""

    def segment(body: bytes) -> bytes:
        return b"\xff\xe2" + struct.pack(">H", 2 + len(body)) + body

    # Fractions: two headrooms, then the least and most gain, a gamma and two offsets.
    terms = struct.pack(">B14I", 0x40, 0, 1, 2, 1, 0, 1, 2, 1, 1, 1, 0, 1, 0, 1)
    adobe = _XMP.format('hdrgm:GainMapMax="2" hdrgm:HDRCapacityMax="2"').encode()
    white = Image.new("L", picture.size, 255)
    gain = saved(white, "JPEG", xmp=adobe, extra=segment(_ISO_GAIN_MAP + terms))

    def base(length: int, offset: int) -> bytes:
        tags = (0xB000, 7, 4, int.from_bytes(b"0100")), (0xB001, 4, 1, 2), (0xB002, 7, 32, 50)
        index = b"MPF\0MM\0*\0\0\0\x08\0\3" + b"".join(struct.pack(">HHII", *t) for t in tags)
        index += struct.pack(">4x3I4x3I4x", 0x30000, length, 0, 0, len(gain), offset)
        extra = segment(_ISO_GAIN_MAP) + segment(index)
        xmp = _XMP.format("").encode()
        return saved(picture, "JPEG", icc_profile=profile, xmp=xmp, extra=extra)

    draft = base(0, 0)
    return base(len(draft), len(draft) - draft.index(b"MM\0*")) + gain


def with_chunk(picture: Image.Image, chunk: bytes) -> bytes:
    """A PNG with one more chunk, given by its type and its content."""
    file = saved(picture, "PNG")
    whole = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return file[:33] + whole + file[33:]


def samples() -> list[tuple[str, str, bytes]]:
    """Each one's name, the mark of other files that it stands for, and its content."""
    picture = Image.fromarray(np.array([STORED], np.uint8).repeat(PATCH, 0).repeat(PATCH, 1))
    p3 = compact_profile("Display P3", (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045))
    adobe = compact_profile("Adobe RGB (1998)", (563 / 256,))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    turned = saved(picture.rotate(90, expand=True), "JPEG", icc_profile=adobe, exif=exif)
    return [
        ("a turned JPEG in Adobe RGB", "", turned),
        ("a JPEG in Display P3 with a gain map", "", with_gain_map(picture, p3)),
        ("a JPEG with no profile", "", saved(picture, "JPEG")),
        ("a WebP in Display P3", "WEBP", saved(picture, "WEBP", icc_profile=p3, lossless=True)),
        ("an AVIF in Display P3", "avif", saved(picture, "AVIF", icc_profile=p3)),
        ("a PNG in Display P3", "iCCP", saved(picture, "PNG", icc_profile=p3)),
        ("a PNG with code points", "cICP", with_chunk(picture, b"cICP" + bytes([12, 13, 0, 1]))),
    ]


if __name__ == "__main__":
    lines = ["// Written by the toolkit's recipes/sample_photos.py.", "export const SAMPLES = ["]
    for name, mark, content in samples():
        colours = decode_photo(content)[PATCH // 2, PATCH // 2 :: PATCH].ravel().tolist()
        file = base64.b64encode(content).decode()
        fields = {"name": name, "mark": mark, "colours": colours, "file": file}
        lines += ["  {", *(f"    {k}: {json.dumps(v)}," for k, v in fields.items()), "  },"]
    (ENGINE / "samples.js").write_text("\n".join([*lines, "];\n"]), "ascii")
