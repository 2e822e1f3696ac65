"""A folder's photos: each in turn, or a seeded sample that is fitted to a network."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from toolkit.photos.align import Pixels
from toolkit.photos.decode import photos_below, read_photo
from toolkit.photos.errors import PhotoError
from toolkit.photos.fitting import fit_photo
from toolkit_export.base.console import say, track
from toolkit_export.base.errors import InputError
from toolkit_export.settings import Fit

_MOST_BYTES = 1_000_000_000  # of the sample; large pictures make it smaller


class PhotoFolder:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Give --photos a folder of photos.")
        self.path, self._paths = folder.resolve(), photos_below(folder)
        if not self._paths:
            raise InputError(
                f"{folder} holds no JPEG, HEIC, AVIF, PNG, WebP, TIFF or BMP photo, and nor do "
                "its subfolders. Check the path."
            )

    def __len__(self) -> int:
        return len(self._paths)

    def photos(self, doing: str, most: int | None = None) -> Iterator[tuple[Path, Pixels]]:
        """One at a time, in a seeded order. One that cannot be read is named and passed over."""
        order, count = np.random.default_rng(0).permutation(len(self)), 0
        for path in track([self._paths[index] for index in order], doing, most):
            try:
                photo = read_photo(path)
            except PhotoError as error:
                say(f"Passed over {path}. {error}")
                continue
            yield path, photo
            if (count := count + 1) == most:
                break

    def sample(self, height: int, width: int, fit: Fit, crop: float, most: int) -> Pixels:
        """(photos, height, width, 3)."""
        most = min(most, len(self), _MOST_BYTES // (3 * height * width))
        photos = self.photos("Reading photos", most)
        pictures = [fit_photo(photo, height, width, fit, crop).pixels for _, photo in photos]
        return np.array(pictures, np.uint8).reshape(-1, height, width, 3)
