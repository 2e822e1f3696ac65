"""A picture of predictions: each face beside its colour and bar, or each photo marked."""

import math
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from PIL import ExifTags, Image, ImageDraw, ImageFont

from toolkit.domain.prediction import hex_colour
from toolkit.predict.drawing import SIDE
from toolkit.predict.prediction import Prediction
from toolkit.predict.tasks.answer import NetworkAnswer
from toolkit_export.base.console import printable
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import replacing
from toolkit_export.base.ownership import Kind

MAX_PHOTOS = 100

_SOFTWARE = "skintone-toolkit predict"
_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_TILE, _GAP, _STEP = 192, 16, 40  # pixels: a face or swatch, between parts, one colour of the bar
_WIDEST = 1750  # pixels; drawings stand side by side as far as they fit
_CAPTION_LINES, _LINE = 5, 22
_PAPER, _INK = "#f4f4f4", "#222222"  # neutral, so that they tint nothing


def check_picture(path: Path, photos: int) -> None:
    """Refuse a picture that cannot be drawn, or that would replace somebody's own file."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"The picture's name {path} must end in one of {', '.join(_SUFFIXES)}.")
    if photos > MAX_PHOTOS:
        raise InputError(f"A picture holds up to {MAX_PHOTOS} photos, not {photos}. Give fewer.")
    Kind("a picture that this toolkit drew", _is_ours).claim(path, "--picture")


def save_picture(predictions: Sequence[Prediction | NetworkAnswer], path: Path | str) -> None:
    """Draw each prediction, and write the file whole or not at all."""
    save_drawings([*map(draw_prediction, predictions)], Path(path))


def draw_prediction(prediction: Prediction | NetworkAnswer) -> Image.Image:
    return _row(prediction) if isinstance(prediction, Prediction) else _captioned(prediction)


def save_drawings(drawings: Sequence[Image.Image], path: Path) -> None:
    check_picture(path, len(drawings))
    width, height = (max(each.size[axis] for each in drawings) + _GAP for axis in (0, 1))
    columns = min(_WIDEST // width, len(drawings))
    rows = math.ceil(len(drawings) / columns)
    picture = Image.new("RGB", (columns * width + _GAP, rows * height + _GAP), _PAPER)
    for index, drawing in enumerate(drawings):
        picture.paste(drawing, (_GAP + index % columns * width, _GAP + index // columns * height))
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = _SOFTWARE
    with replacing(path) as temporary:
        picture.save(temporary, exif=exif, quality=95)


def _is_ours(path: Path) -> bool:
    try:
        with Image.open(path) as image:
            return image.getexif().get(ExifTags.Base.Software) == _SOFTWARE
    except (OSError, Image.DecompressionBombError):
        return False


def _captioned(answer: NetworkAnswer) -> Image.Image:
    marked, lines = answer.draw().image, [*islice(answer.lines(), _CAPTION_LINES)]
    picture = Image.new("RGB", (SIDE, marked.height + len(lines) * _LINE + 6), _PAPER)
    picture.paste(marked)
    for row, line in enumerate(lines):
        corner = 0, marked.height + 6 + row * _LINE
        ImageDraw.Draw(picture).text(corner, printable(line), _INK, ImageFont.load_default(16))
    return picture


def _row(prediction: Prediction) -> Image.Image:
    width = 2 * (_TILE + _GAP) + len(prediction.bar_srgb) * _STEP
    picture = Image.new("RGB", (width, _TILE), _PAPER)
    face = Image.fromarray(prediction.crop.pixels).resize((_TILE, _TILE), Image.Resampling.LANCZOS)
    picture.paste(face)
    left = _TILE + _GAP
    picture.paste(prediction.hex, (left, 0, left + _TILE, _TILE))

    left += _TILE + _GAP
    for step, colour in enumerate(prediction.bar_srgb):
        start = left + step * _STEP
        picture.paste(hex_colour(colour), (start, _TILE // 2, start + _STEP, _TILE))
    draw = ImageDraw.Draw(picture)
    middle = left + len(prediction.bar_srgb) * _STEP // 2
    tip = _TILE // 2 - 2
    draw.polygon([(middle, tip), (middle - 7, tip - 10), (middle + 7, tip - 10)], _INK)

    heading = "L* {:.1f}   a* {:.1f}   b* {:.1f}   ".format(*prediction.lab) + prediction.hex
    verdict = "Uncertain: offer the slider" if prediction.uncertain else "Not flagged as uncertain"
    draw.text((left, 0), heading, _INK, ImageFont.load_default(22))
    spread = f"{verdict}. Spread along the bar: {prediction.sigma:.1f}"
    draw.text((left, 36), spread, _INK, ImageFont.load_default(16))
    return picture
