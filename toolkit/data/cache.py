"""The cache of aligned faces: a file for each photo, named after all that decides its crop.

`KEY.rgb` is the number of faces found, in a byte, and then the crop. `KEY.txt` says why there is
none. A file gets its name only once it is whole, so neither a kill nor another run can spoil it.
"""

import io
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from toolkit.domain.contract import SIZE
from toolkit.photos.align import Pixels
from toolkit.photos.crop import Crop
from toolkit.photos.errors import PhotoError
from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.base.files import cache_folder, size_of
from toolkit_export.project.cache import models_folder

DAYS_KEPT = 30  # after a crop's last use
DAYS_KEPT_OF_OTHER_VERSIONS = 1  # this one cannot use them, but that one may still be running

_CROP_BYTES = SIZE * SIZE * 3


@dataclass(frozen=True)
class Usage:
    """One kind of thing that is kept."""

    kind: str
    count: int
    folder: Path
    size: int  # bytes

    def __str__(self) -> str:
        return f"{self.count:,} {self.kind} ({self.size / 1e6:,.1f} MB) in {self.folder}"


@dataclass(frozen=True)
class FaceCache:
    """The user's crops by key, which only that user can read."""

    folder: Path = field(default_factory=lambda: cache_folder().resolve() / "aligned-faces")

    def fill(self, key: str, make: Callable[[], Crop]) -> tuple[int, str]:
        """How many faces a photo holds, or else its problem. `make` runs unless that is known."""
        crop, problem = self.folder / f"{key}.rgb", self.folder / f"{key}.txt"
        try:
            if not crop.exists() and not problem.exists():
                try:
                    made = make()
                    self._write(crop, bytes([min(made.faces_found, 255)]) + made.pixels.tobytes())
                except PhotoError as error:
                    self._write(problem, str(error).encode())
            if crop.exists():
                return self._read(key, bytearray(_CROP_BYTES)), ""
            _mark_as_used(problem)
            return 0, problem.read_text("utf-8")
        except OSError as error:
            raise UnavailableError(
                f"The face cache in {self.folder} cannot be written ({error}). Each face takes "
                "52 KiB: free some space, or set TOOLKIT_CACHE to another folder, and try again."
            ) from error

    def crops(self, keys: Sequence[str]) -> Pixels:
        """These keys' crops, (n, 128, 128, 3)."""
        crops = np.empty((len(keys), SIZE, SIZE, 3), np.uint8)
        for key, crop in zip(keys, crops, strict=True):
            self._read(key, crop.data)
        return crops

    def prune(self, version: str) -> None:
        """Delete what has lain unused too long. This version's keys begin with `version`."""
        now = time.time()
        with suppress(FileNotFoundError), os.scandir(self.folder) as entries:
            for entry in entries:
                days = DAYS_KEPT if entry.name.startswith(version) else DAYS_KEPT_OF_OTHER_VERSIONS
                with suppress(OSError):  # another run was quicker
                    if now - entry.stat().st_mtime > days * 24 * 3600:
                        Path(entry).unlink()

    def _read(self, key: str, crop: memoryview | bytearray) -> int:
        """Copy a crop into a buffer, and return the number of faces."""
        with suppress(FileNotFoundError), io.FileIO(path := self.folder / f"{key}.rgb") as file:
            faces_found = int.from_bytes(file.read(1))
            if file.readinto(crop) == _CROP_BYTES and faces_found:  # a power cut can leave zeros
                _mark_as_used(path)
                return faces_found
        raise InputError(
            f"The face cache in {self.folder} is damaged, or was cleared during this run. "
            "Run `toolkit cache clear` and try again."
        )

    def _write(self, path: Path, content: bytes) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(dir=self.folder)
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        with suppress(FileExistsError):  # on Windows, when another run was quicker
            Path(partial).rename(path)


def _mark_as_used(path: Path) -> None:
    """At most hourly, since training reads every crop in every epoch."""
    with suppress(OSError):  # a cache that is read-only still serves
        if time.time() - path.stat().st_mtime > 3600:
            os.utime(path)


def comparisons_folder() -> Path:
    """Where `toolkit compare` keeps the runs that it can resume, one folder each."""
    return cache_folder() / "comparisons"


def cache_usage() -> list[Usage]:
    """What the cache holds of people's photos, and of models."""
    faces, runs, models = FaceCache().folder, comparisons_folder(), models_folder()
    crops = sum(path.stat().st_size // _CROP_BYTES for path in faces.glob("*.rgb"))
    return [
        Usage("aligned faces", crops, faces, size_of(faces)),
        Usage("resumable comparisons", len([*runs.glob("*/")]), runs, size_of(runs)),
        Usage("converted models", len([*models.glob("[!.]*")]), models, size_of(models)),
    ]


def clear_cache() -> list[Usage]:
    """Delete all of that, and return what it was. Installed lanes stay."""
    held = cache_usage()
    for usage in held:
        if usage.folder.exists():
            shutil.rmtree(usage.folder)
    return held
