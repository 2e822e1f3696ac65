"""Photo files as phones save them, to upright sRGB pixels."""

import io
import struct
from pathlib import Path

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps

from toolkit.photos.align import Pixels
from toolkit.photos.errors import PhotoError
from toolkit.photos.profiles import to_srgb

MAX_PIXELS = 250_000_000  # the largest phone sensors have 200 million
MAX_BYTES = 1 << 30
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".png", ".webp"}
    | {".tif", ".tiff", ".bmp"}
)
GREYSCALE = "The photo is greyscale, so it holds no skin colour. Use a colour photo."

_FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "TIFF", "BMP")
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, RuntimeError, IndexError, struct.error)

Image.init()
pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def read_photo(path: Path | str) -> Pixels:
    """Read a photo as upright sRGB pixels, (H, W, 3)."""
    return decode_photo(photo_bytes(path))


def photos_below(folder: Path) -> list[Path]:
    """The absolute paths of the photos in a folder and its subfolders, but for hidden ones."""
    folder = folder.resolve()
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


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
    if not content:
        raise PhotoError("The file is empty. Copy it from the phone again.")
    try:
        image = _open(content)
        _check_header(image)
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
    except (*_DAMAGE, Image.DecompressionBombError) as error:
        raise PhotoError(
            f"The file is cut off or damaged ({str(error).strip()}). Copy it from the phone again."
        ) from error
    return np.asarray(to_srgb(image, content))


def _open(content: bytes) -> Image.Image:
    # Image.open refuses 200-megapixel phones, unless its limit is raised for the whole process.
    for name in _FORMATS:
        reader, accepts = Image.OPEN[name]
        if accepts is not None and accepts(content[:16]) is True:
            return reader(io.BytesIO(content), "")
    raise PhotoError("The file is not a JPEG, HEIC, PNG, WebP, TIFF or BMP photo. Save it as one.")


def _check_header(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise PhotoError(
            f"The photo has {image.width} x {image.height} pixels; the limit is "
            f"{MAX_PIXELS // 10**6} megapixels. Save a smaller copy."
        )
    if image.mode != "P" and Image.getmodebase(image.mode) == "L":
        raise PhotoError(GREYSCALE)
    if image.format == "TIFF" and ExifTags.Base.DNGVersion in image.getexif():
        raise PhotoError("The file is a raw photo. Export it as JPEG or HEIC.")
