"""A picture of predictions: each face beside its colour and its colour bar."""

from collections.abc import Sequence
from pathlib import Path

from PIL import ExifTags, Image, ImageDraw, ImageFont
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import replacing
from toolkit_export.base.ownership import Kind

from toolkit.domain.prediction import hex_colour
from toolkit.predict.prediction import Prediction

MAX_PHOTOS = 100

_SOFTWARE = "skintone-toolkit predict"
_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_TILE, _GAP, _STEP = 192, 16, 40  # pixels: a face or swatch, between parts, one colour of the bar
_PAPER, _INK = "#f4f4f4", "#222222"  # neutral, so that they tint nothing


def check_picture(path: Path, photos: int) -> None:
    """Refuse a picture that cannot be drawn, or that would replace somebody's own file."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"The picture's name {path} must end in one of {', '.join(_SUFFIXES)}.")
    if photos > MAX_PHOTOS:
        raise InputError(f"A picture holds up to {MAX_PHOTOS} photos, not {photos}. Give fewer.")
    Kind("a picture that this toolkit drew", _is_ours).claim(path, "--picture")


def save_picture(predictions: Sequence[Prediction], path: Path | str) -> None:
    """Draw one row for each prediction, and write the file whole or not at all."""
    check_picture(Path(path), len(predictions))
    width = 2 * _TILE + len(predictions[0].bar_srgb) * _STEP + 4 * _GAP
    picture = Image.new("RGB", (width, len(predictions) * (_TILE + _GAP) + _GAP), _PAPER)
    for row, prediction in enumerate(predictions):
        _draw_row(picture, _GAP + row * (_TILE + _GAP), prediction)
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = _SOFTWARE
    with replacing(Path(path)) as temporary:
        picture.save(temporary, exif=exif, quality=95)


def _is_ours(path: Path) -> bool:
    try:
        with Image.open(path) as image:
            return image.getexif().get(ExifTags.Base.Software) == _SOFTWARE
    except (OSError, Image.DecompressionBombError):
        return False


def _draw_row(picture: Image.Image, top: int, prediction: Prediction) -> None:
    face = Image.fromarray(prediction.crop.pixels).resize((_TILE, _TILE), Image.Resampling.LANCZOS)
    picture.paste(face, (_GAP, top))
    left = 2 * _GAP + _TILE
    picture.paste(prediction.hex, (left, top, left + _TILE, top + _TILE))

    left += _TILE + _GAP
    bottom = top + _TILE
    for step, colour in enumerate(prediction.bar_srgb):
        start = left + step * _STEP
        picture.paste(hex_colour(colour), (start, bottom - _TILE // 2, start + _STEP, bottom))
    draw = ImageDraw.Draw(picture)
    middle = left + len(prediction.bar_srgb) * _STEP // 2
    tip = bottom - _TILE // 2 - 2
    draw.polygon([(middle, tip), (middle - 7, tip - 10), (middle + 7, tip - 10)], _INK)

    heading = "L* {:.1f}   a* {:.1f}   b* {:.1f}   ".format(*prediction.lab) + prediction.hex
    verdict = "Uncertain: offer the slider" if prediction.uncertain else "Not flagged as uncertain"
    draw.text((left, top), heading, _INK, ImageFont.load_default(22))
    spread = f"{verdict}. Spread along the bar: {prediction.sigma:.1f}"
    draw.text((left, top + 36), spread, _INK, ImageFont.load_default(16))
