"""A manifest's photos as aligned faces, ready for training and evaluation."""

import hashlib
import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toolkit.data.cache import FaceCache
from toolkit.data.headers import LAB
from toolkit.data.manifest import EYES, Manifest
from toolkit.data.missing import report_photos
from toolkit.photos.align import Pixels
from toolkit.photos.crop import crop_face
from toolkit.photos.decode import decode_photo, photo_bytes
from toolkit.photos.errors import PhotoError
from toolkit.photos.face import Face
from toolkit.photos.finder import BUILT_IN, Finder
from toolkit_export.base.console import track
from toolkit_export.base.errors import InputError

Indices = Sequence[int] | NDArray[np.integer] | NDArray[np.bool_] | slice

_BATCH = 256
_MAX_THREADS = 8  # each holds a decoded photo

_Photo = tuple[str, Face | None]
_Entry = tuple[str, int, str]  # the key, how many faces were found, and the problem


@dataclass(frozen=True, eq=False)
class Faces:
    """The manifest's rows that have a face, and their crops, which stay on disk until asked for.

    `missing` holds the other rows, with the cause under `problem`.
    """

    rows: pd.DataFrame
    missing: pd.DataFrame
    _keys: NDArray[np.object_]
    _cache: FaceCache

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def labelled(self) -> bool:
        """Whether the rows have instrument readings."""
        return "L" in self.rows

    @cached_property
    def lab(self) -> NDArray[np.float64]:
        """The readings, (N, 3)."""
        return np.array(self.rows[list(LAB)], np.float64, order="C")

    @cached_property
    def people(self) -> NDArray[np.object_]:
        """Who each row shows, (N,) strings."""
        return np.array(self.rows["person"], object)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the crops in order, to tell whether a resumed run sees the same faces."""
        digest = hashlib.sha256()
        for start in range(0, len(self), _BATCH):
            digest.update(self.crops(slice(start, start + _BATCH)).data)
        return digest.hexdigest()

    def crops(self, indices: Indices) -> Pixels:
        """These rows' aligned faces, (n, 128, 128, 3)."""
        return self._cache.crops(self._keys[indices].tolist())

    def subset(self, indices: Indices) -> "Faces":
        """These rows alone, numbered from 0. `missing` still describes the whole manifest."""
        positions = np.arange(len(self))[indices]
        rows = self.rows.iloc[positions].reset_index(drop=True)
        return Faces(rows, self.missing, self._keys[positions], self._cache)


def load_faces(manifest: Manifest, finder: Finder = BUILT_IN) -> Faces:
    """Align each photo that the cache lacks, and report the photos that give no face."""
    rows, cache = manifest.rows, FaceCache()
    version = f"{BUILT_IN.fingerprint()[:8]}-"
    entries = track(_entries(rows, finder, cache, version), "Aligning faces", total=len(rows))
    keys, faces_found, problems = zip(*entries, strict=True)
    cache.prune(version)
    outcomes = rows.assign(key=keys, faces_found=faces_found, problem=problems)
    report_photos(outcomes)
    found = np.array(faces_found) > 0
    if not found.any():
        raise InputError(f"No photo in {manifest.path} gives a usable face. See the causes above.")
    missing = outcomes.loc[~found, [*rows.columns, "problem"]].reset_index(drop=True)
    return Faces(rows[found].reset_index(drop=True), missing, np.array(keys, object)[found], cache)


def _entries(
    rows: pd.DataFrame, finder: Finder, cache: FaceCache, version: str
) -> Iterator[_Entry]:
    method = finder.fingerprint()

    def entry_of(photo: _Photo) -> _Entry:
        image, face = photo
        try:
            content = photo_bytes(image)
        except PhotoError as error:
            raise InputError(f"{image!r}: {error}") from error
        key = version + hashlib.sha256(content + f"{method} {face}".encode()).hexdigest()[:32]
        return key, *cache.fill(key, lambda: crop_face(decode_photo(content), face, finder))

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        for start in range(0, len(rows), _BATCH):
            yield from pool.map(entry_of, _photos(rows.iloc[start : start + _BATCH]))


def _photos(rows: pd.DataFrame) -> list[_Photo]:
    eyes = rows.reindex(columns=list(EYES)).to_numpy(np.float64).tolist()
    return [
        (image, None if math.isnan(x1) else Face((x1, y1), (x2, y2)))
        for image, (x1, y1, x2, y2) in zip(rows["image"], eyes, strict=True)
    ]
