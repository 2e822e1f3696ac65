"""JPEG files that stop before their end marker: whole ones, as some phones write, and cut ones."""

import io
import re
from collections.abc import Iterator

from PIL import JpegImagePlugin

_END = b"\xff\xd9"
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # restart markers lie inside a scan
_START_OF_SCAN = 0xDA
_NOISE = bytes(range(0xAA, 0, -3))  # unlike the zeros that libjpeg assumes, from the first bit
# More data for a decoder that still wants some, whichever restart marker it is waiting for.
_FILLER = _NOISE + b"".join(bytes([0xFF, restart]) + _NOISE for restart in range(0xD0, 0xD8))


def with_end_marker(content: bytes) -> bytes:
    """The file with its end marker. Raises EOFError if more than the marker is missing.

    libjpeg invents the pixels that a file lacks, and Pillow hides its warning. So the file is
    decoded with two different endings, and is whole if no pixel depends on the ending.
    """
    segments = list(_segments(content))
    if any(marker == _END[1] for marker, _ in segments):
        return content
    content = content.rstrip(b"\xff")
    plain, filled = (
        JpegImagePlugin.JpegImageFile(io.BytesIO(content + ending))
        for ending in (_END, _FILLER + _END)
    )
    scans = [header for marker, header in segments if marker == _START_OF_SCAN]
    if _finished_coefficients(scans) < 64 * plain.layers or plain.tobytes() != filled.tobytes():
        raise EOFError("some of its pixels are missing")
    return content + _END


def _segments(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Each marker and its header, passing over the pictures that metadata may hold."""
    position = 0
    while found := _MARKER.search(content, position):
        start = found.end()
        position = start + int.from_bytes(content[start : start + 2])
        yield found[0][1], content[start + 2 : position]
        if found[0] == _END:
            return


def _finished_coefficients(scans: list[bytes]) -> int:
    """How many of each channel's 64 reach their last bit. A progressive file takes many scans."""
    return sum(
        channels * (last - first + 1)
        for channels, *_, first, last, bits in scans
        if bits & 0x0F == 0
    )
