"""A picture."""

import base64
import io
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.linalg import norm
from PIL import Image

from toolkit.domain.colour import srgb_to_lab
from toolkit.photos.align import Pixels
from toolkit.predict.drawing import Drawing
from toolkit.predict.tasks.answer import Change, NetworkAnswer
from toolkit_export.base.batches import Array

_MOST_MEAN, _MOST_LOCAL = 2, 10  # ΔE; the second is for a small part, such as the lips
_LOCAL = 0.005  # of the pixels


class Picture(NetworkAnswer):
    compares_any_shape = True

    @property
    def picture(self) -> Pixels:
        """At the model's own resolution. It spans `region`."""
        return np.asarray(np.rint(self.outputs["picture"].clip(0, 255)), np.uint8)

    def to_json(self) -> dict[str, Any]:
        Image.fromarray(self.picture).save(png := io.BytesIO(), "PNG")
        return {"region": self.region.tolist(), "png": base64.b64encode(png.getvalue()).decode()}

    def lines(self) -> Iterator[str]:
        cells, (height, width, _) = self._cells(self.picture), self.picture.shape
        edit = _delta_e(self._seen(self.picture, *cells), self._seen(self.fitted.pixels, *cells))
        yield f"a picture of {height}x{width}, on average {edit.mean():.1f} from the photo in Lab"

    def draw(self) -> Drawing:
        drawing = super().draw()
        pixels = self._seen(self.picture, *drawing.centres)
        drawing.cover(pixels, pixels[..., 0] >= 0)
        return drawing

    def change_from(self, old: Self) -> Change:
        cells = old._cells(old.picture)
        apart = _delta_e(*(each._seen(each.picture, *cells) for each in (self, old)))
        causes = {
            f"mean ΔE over {_MOST_MEAN}": apart.mean() > _MOST_MEAN,
            f"ΔE over {_MOST_LOCAL} in places": np.mean(apart > _MOST_LOCAL) > _LOCAL,
        }
        return Change.of(apart.mean(), causes)

    def _seen(self, pixels: Pixels, x: Array, y: Array) -> Array:
        return self._at(pixels.astype(np.int16), x, y)


def _delta_e(first: Array, second: Array) -> Array:
    apart: Array = norm(
        srgb_to_lab(first.clip(0) / 255) - srgb_to_lab(second.clip(0) / 255), axis=-1
    )
    return apart
