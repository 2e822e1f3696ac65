"""A photo, scaled for looking at, with marks that are placed in the photo's own pixels."""

from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from toolkit.photos.align import Pixels
from toolkit_export.base.batches import Array
from toolkit_export.base.console import printable

SIDE = 560  # pixels, along the photo's longer side

# Hues a golden angle apart, so that neighbouring classes differ most; all are light enough for ink.
PALETTE = np.array(
    [ImageColor.getrgb(f"hsl({(200 + 137.5 * i) % 360}, 95%, 62%)") for i in range(64)]
)

_FONT, _LINE = ImageFont.load_default(16), 22
_LONGEST_TAG = 40  # characters
_UNSEEN = 0.6  # how far what the model did not see is darkened


class Drawing:
    def __init__(self, photo: Pixels, seen: Array | None = None) -> None:
        """`seen` is left, top, right, bottom."""
        own = np.array(photo.shape[1::-1])
        size = np.ceil(own * SIDE / own.max()).astype(int)
        self.image = Image.fromarray(photo).resize(size.tolist(), reducing_gap=2)
        self._scale = size / own
        # x of each column and y of each row, in the photo
        self.centres = x, y = [
            (np.arange(n) + 0.5) / k for n, k in zip(size, self._scale, strict=True)
        ]
        if seen is not None:
            inside = np.outer((seen[1] <= y) & (y <= seen[3]), (seen[0] <= x) & (x <= seen[2]))
            self.cover(np.zeros(3), _UNSEEN * ~inside)

    def cover(self, colours: Array, opacity: Array) -> None:
        """With a colour and an opacity for each of `centres`."""
        under = np.asarray(self.image, np.float32)
        mixed = under + opacity[..., None] * (colours - under)
        self.image = Image.fromarray(np.rint(mixed).astype(np.uint8))

    def box(self, box: Array, text: str, colour: int) -> None:
        left, top, right, bottom = np.sort(box.reshape(2, 2) * self._scale, axis=0).ravel()
        ImageDraw.Draw(self.image).rectangle((left, top, right, bottom), None, _rgb(colour), 3)
        self.tag((left, top - _LINE), text, colour)

    def dot(self, point: Array, text: str, colour: int) -> None:
        x, y = (point * self._scale).clip(-SIDE, 2 * SIDE)
        draw = ImageDraw.Draw(self.image)
        draw.ellipse((x - 5, y - 5, x + 5, y + 5), _rgb(colour), "black")
        draw.text((x + 8, y), text, "white", _FONT, "lm", stroke_width=2, stroke_fill="black")

    def legend(self, labels: Mapping[int, str]) -> None:
        for row, (colour, text) in enumerate(labels.items()):
            self.tag((0, row * _LINE), text, colour)

    def tag(self, corner: tuple[float, float], text: str, colour: int) -> None:
        """`corner` is in the drawing's own pixels. The tag is moved to stay inside."""
        text = printable(text)
        text = text if len(text) <= _LONGEST_TAG else f"{text[: _LONGEST_TAG - 8]}...{text[-5:]}"
        width = _FONT.getlength(text) + 8
        left, top = max(min(corner[0], self.image.width - width), 0), max(corner[1], 0)
        draw = ImageDraw.Draw(self.image)
        draw.rectangle((left, top, left + width, top + _LINE), _rgb(colour))
        draw.text((left + 4, top + _LINE / 2), text, "black", _FONT, "lm")


def _rgb(colour: int) -> tuple[int, ...]:
    return tuple(PALETTE[colour % len(PALETTE)].tolist())
