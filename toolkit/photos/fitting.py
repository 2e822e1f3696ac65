"""Fits a photo to a network's picture, and takes that picture's points back to the photo."""

from dataclasses import dataclass

import numpy as np

from toolkit.photos.align import Pixels, resample
from toolkit_export.base.batches import Array
from toolkit_export.base.fitting import PADDING, most_samples
from toolkit_export.settings import Fit


@dataclass(frozen=True)
class Fitted:
    """The picture's point p shows the photo's point origin + step * p."""

    pixels: Pixels
    origin: tuple[float, float]  # x, y
    step: float

    def in_photo(self, points: Array) -> Array:
        """Points (..., 2) of the picture, as x and y in the photo."""
        moved: Array = np.add(self.origin, self.step * points.astype(np.float64))
        return moved


def fit_photo(photo: Pixels, height: int, width: int, fit: Fit, crop: float = 1) -> Fitted:
    """Centred: the largest region of that shape with its sides cut to `crop`, or all, padded."""
    own, wanted = np.array(photo.shape[1::-1]), np.array([width, height])
    step = float((own / wanted).max() if fit == "whole" else crop * (own / wanted).min())
    origin = (own - step * wanted) / 2
    # A pixel whose centre lies outside the photo is padding.
    left, top = margins = np.clip(np.ceil(-origin / step - 0.5), 0, (wanted - 1) // 2).astype(int)
    pixels = np.full((height, width, 3), PADDING, np.uint8)
    shown = height - 2 * top, width - 2 * left
    corner = complex(*(origin + step * margins))
    most = most_samples(height, width)
    pixels[top : height - top, left : width - left] = resample(photo, corner, step, shown, most)
    return Fitted(pixels, (origin[0], origin[1]), step)
