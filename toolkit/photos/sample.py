"""A seeded sample of a folder's photos, fitted to a network."""

from pathlib import Path

import numpy as np
from toolkit_export.base.console import say, track
from toolkit_export.base.errors import InputError
from toolkit_export.settings import Fit

from toolkit.photos.align import Pixels
from toolkit.photos.decode import photos_below, read_photo
from toolkit.photos.errors import PhotoError
from toolkit.photos.fitting import fit_photo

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

    def sample(self, height: int, width: int, fit: Fit, crop: float, most: int) -> Pixels:
        """(photos, height, width, 3). A photo that cannot be read is named and passed over."""
        most = min(most, len(self._paths), _MOST_BYTES // (3 * height * width))
        order = np.random.default_rng(0).permutation(len(self._paths))
        pictures = []
        for index in track(order, "Reading photos", most):
            try:
                photo = read_photo(self._paths[index])
                pictures.append(fit_photo(photo, height, width, fit, crop).pixels)
            except PhotoError as error:
                say(f"Passed over {self._paths[index]}. {error}")
            if len(pictures) == most:
                break
        return np.array(pictures, np.uint8).reshape(-1, height, width, 3)
