"""A seeded sample of a folder's photos, cut and scaled for a network."""

from pathlib import Path

import numpy as np
from PIL import Image
from toolkit_export.base.console import say, track
from toolkit_export.base.errors import InputError

from toolkit.photos.align import Pixels
from toolkit.photos.decode import photos_below, read_photo
from toolkit.photos.errors import PhotoError

_MOST_BYTES = 1_000_000_000  # of the sample; large pictures make it smaller


class PhotoFolder:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Give --photos a folder of photos.")
        self._paths = photos_below(folder)
        if not self._paths:
            raise InputError(
                f"{folder} holds no JPEG, HEIC, AVIF, PNG, WebP, TIFF or BMP photo, and nor do "
                "its subfolders. Check the path."
            )

    def sample(self, height: int, width: int, crop: float, most: int) -> Pixels:
        """(photos, height, width, 3). A photo that cannot be read is named and passed over."""
        most = min(most, len(self._paths), _MOST_BYTES // (3 * height * width))
        order = np.random.default_rng(0).permutation(len(self._paths))
        pictures = []
        for index in track(order, "Reading photos", most):
            try:
                pictures.append(middle(read_photo(self._paths[index]), height, width, crop))
            except PhotoError as error:
                say(f"Passed over {self._paths[index]}. {error}")
            if len(pictures) == most:
                break
        return np.array(pictures, np.uint8).reshape(-1, height, width, 3)


def middle(pixels: Pixels, height: int, width: int, crop: float) -> Pixels:
    """The largest centred region of those proportions, its sides cut to `crop`, then scaled."""
    image = Image.fromarray(pixels)
    scale = crop * min(image.height / height, image.width / width)
    left, top = max(image.width - scale * width, 0) / 2, max(image.height - scale * height, 0) / 2
    box = left, top, image.width - left, image.height - top
    return np.asarray(image.resize((width, height), Image.Resampling.BICUBIC, box))
