import struct

import colour
import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def in_space():
    """A picture's colours in another RGB space, and an ICC profile that says so."""

    def convert(picture, name):
        space = colour.RGB_COLOURSPACES[name]
        linear = colour.RGB_to_RGB(colour.cctf_decoding(np.asarray(picture) / 255), "sRGB", space)
        values = space.cctf_encoding(linear.clip(0, 1))
        return Image.fromarray(np.uint8(np.rint(255 * values))), icc_profile(space)

    return convert


@pytest.fixture(scope="session")
def profile_of():
    return icc_profile


def icc_profile(space, **more):
    d50 = np.array([0.9642, 1, 0.8249])
    adapt = colour.adaptation.matrix_chromatic_adaptation_VonKries
    columns = (
        adapt(colour.xy_to_XYZ(space.whitepoint), d50, "Bradford") @ space.matrix_RGB_to_XYZ
    ).T

    def fixed(values):
        return np.rint(values * 65536).astype(">i4").tobytes()

    levels = np.rint(65535 * space.cctf_decoding(np.linspace(0, 1, 1024))).astype(">u2")
    curve = b"curv" + struct.pack(">II", 0, 1024) + levels.tobytes()
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(d50)} | {k.encode(): v for k, v in more.items()}
    for channel, column in zip((b"r", b"g", b"b"), columns, strict=True):
        tags |= {channel + b"XYZ": b"XYZ \0\0\0\0" + fixed(column), channel + b"TRC": curve}
    table, offset = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, body in tags.items():
        table += name + struct.pack(">II", offset, len(body))
        offset += len(body)
    header = struct.pack(">I4xI12s12x4s28x", offset, 0x02100000, b"mntrRGB XYZ ", b"acsp")
    return (header + fixed(d50)).ljust(128, b"\0") + table + b"".join(tags.values())
