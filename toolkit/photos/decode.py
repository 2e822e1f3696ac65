"""Photo files as phones save them, to upright sRGB pixels."""

import io
import math
import os
import struct
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image

from toolkit.photos.align import Pixels
from toolkit.photos.errors import PhotoError
from toolkit.photos.exif import turn_to_upright
from toolkit.photos.jpeg import with_end_marker
from toolkit.photos.profiles import Conversion, srgb_conversion

MAX_PIXELS = 250_000_000  # the largest phone sensors have 200 million
MAX_BYTES = 1 << 30
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".avif", ".png", ".webp"}
    | {".tif", ".tiff", ".bmp"}
)

_FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "TIFF", "BMP")
_DAMAGE = (OSError, SyntaxError, ValueError, TypeError, EOFError, RuntimeError, LookupError)
_STRIP_PIXELS = 1 << 18  # converted at a time, so that no whole copy is made on the way
_TURN = Image.Transpose
_ROWS_TO_COLUMNS = _TURN.TRANSPOSE, _TURN.TRANSVERSE, _TURN.ROTATE_90, _TURN.ROTATE_270
_FIRST_ROW_LAST = _TURN.FLIP_TOP_BOTTOM, _TURN.TRANSVERSE, _TURN.ROTATE_180, _TURN.ROTATE_270

Image.init()
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def read_photo(path: Path | str) -> Pixels:
    """Read a photo as upright sRGB pixels, (H, W, 3)."""
    return decode_photo(photo_bytes(path))


def photos_below(folder: Path) -> list[Path]:
    """The absolute paths of the photos in a folder and its subfolders, but for hidden ones."""
    return [path for path in files_below(folder) if is_photo(path)]


def files_below(folder: Path) -> list[Path]:
    """All that is not hidden, by absolute path. A subfolder stands for itself if not entered."""
    folder = folder.resolve()
    found: list[Path] = []
    closed: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=closed.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        found += [Path(parent, name) for name in files + links if not name.startswith(".")]
    return sorted(found + [Path(error.filename) for error in closed])


def is_photo(path: Path) -> bool:
    """Whether this is a file with the name of a photo in a format that is read."""
    return path.suffix.lower() in SUFFIXES and path.is_file()


def photo_bytes(path: Path | str) -> bytes:
    """Read a photo's file, refusing one that is missing or too large."""
    try:
        size = Path(path).stat().st_size
        if size > MAX_BYTES:
            raise PhotoError(
                f"The file has {size:,} bytes; the limit is {MAX_BYTES:,}. Save a smaller copy."
            )
        return Path(path).read_bytes()
    except OSError as error:
        raise PhotoError(f"The file cannot be read: {error.strerror}. Check the path.") from error


def decode_photo(content: bytes) -> Pixels:
    """Decode a photo file's content, honouring its orientation and colour profile."""
    return decode_within(content, MAX_PIXELS)[0]


def decode_within(content: bytes, most: int) -> tuple[Pixels, int]:
    """A JPEG of over `most` pixels is decoded 2, 4 or 8 times smaller. With that factor, or 1."""
    if not content:
        raise PhotoError("The file is empty. Copy it from the phone again.")
    try:
        image = _open(content)
        _check_header(image)
        (width, height), factor = image.size, 1
        if image.format in ("JPEG", "MPO"):
            image = _open(with_end_marker(content))
            if width * height > most:
                factor = next((n for n in (2, 4) if width * height <= most * n**2), 8)
                image.draft(None, (width // factor, height // factor))
        image.load()
        return _upright(image, srgb_conversion(image, content)), factor
    except (*_DAMAGE, struct.error, Image.DecompressionBombError) as error:
        raise PhotoError(
            f"The file is cut off or damaged ({str(error).strip()}). Copy it from the phone again."
        ) from error


def _upright(image: Image.Image, to_srgb: Conversion) -> Pixels:
    (width, height), turn = image.size, turn_to_upright(image)
    sideways = turn in _ROWS_TO_COLUMNS
    pixels = np.empty((width, height, 3) if sideways else (height, width, 3), np.uint8)
    for top in range(0, height, rows := math.ceil(_STRIP_PIXELS / width)):
        bottom = min(top + rows, height)
        strip = to_srgb(image.crop((0, top, width, bottom)))
        span = (
            slice(height - bottom, height - top) if turn in _FIRST_ROW_LAST else slice(top, bottom)
        )
        place = pixels[:, span] if sideways else pixels[span]
        place[:] = np.asarray(strip if turn is None else strip.transpose(turn))
    return pixels


def _open(content: bytes) -> Image.Image:
    # Image.open refuses 200-megapixel phones, unless its limit is raised for the whole process.
    for name in ("AVIF",) if _is_avif(content) else _FORMATS:
        reader, accepts = Image.OPEN[name]
        if accepts is not None and accepts(content[:16]) is True:
            return reader(io.BytesIO(content), "")
    raise PhotoError(
        "The file is not a JPEG, HEIC, AVIF, PNG, WebP, TIFF or BMP photo. Save it as one."
    )


def _is_avif(content: bytes) -> bool:
    """AVIF and HEIC can share their first brand, so the whole list of brands decides."""
    return content[4:8] == b"ftyp" and b"avif" in content[8 : int.from_bytes(content[:4])]


def _check_header(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise PhotoError(
            f"The photo has {image.width} x {image.height} pixels; the limit is "
            f"{MAX_PIXELS // 10**6} megapixels. Save a smaller copy."
        )
    if image.format == "TIFF" and ExifTags.Base.DNGVersion in image.getexif():
        raise PhotoError("The file is a raw photo. Export it as JPEG or HEIC.")
