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

from export.base.console import track
from export.base.errors import InputError
from toolkit.data.cache import CropFile, Entry, FaceCache, Result, open_cache
from toolkit.data.headers import LAB
from toolkit.data.manifest import EYES, Manifest
from toolkit.data.missing import report_photos
from toolkit.photos.align import Pixels
from toolkit.photos.crop import crop_face
from toolkit.photos.decode import decode_photo, photo_bytes
from toolkit.photos.errors import PhotoError
from toolkit.photos.face import Face
from toolkit.photos.finder import BUILT_IN, Finder

Indices = Sequence[int] | NDArray[np.integer] | NDArray[np.bool_] | slice

_BATCH = 256  # photos between writes to the cache, which is the most that a kill loses
_MAX_THREADS = 8  # each holds a decoded photo

_Photo = tuple[str, Face | None]


@dataclass(frozen=True, eq=False)
class Faces:
    """The manifest's rows that have a face, and their crops, which stay on disk until asked for.

    `missing` holds the other rows, with the cause under `problem`.
    """

    rows: pd.DataFrame
    missing: pd.DataFrame
    _slots: NDArray[np.intp]
    _file: CropFile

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
        return self._file.read(self._slots[indices])

    def subset(self, indices: Indices) -> "Faces":
        """These rows alone, numbered from 0. `missing` still describes the whole manifest."""
        positions = np.arange(len(self))[indices]
        rows = self.rows.iloc[positions].reset_index(drop=True)
        return Faces(rows, self.missing, self._slots[positions], self._file)


def load_faces(manifest: Manifest, finder: Finder = BUILT_IN) -> Faces:
    """Align each photo that the cache lacks, and report the photos that give no face."""
    rows = manifest.rows
    slots = np.full(len(rows), -1, np.intp)
    faces_found = np.zeros(len(rows), np.intp)
    problems = [""] * len(rows)
    with open_cache() as cache:
        entries = track(_entries(rows, finder, cache), "Aligning faces", total=len(rows))
        for position, entry in enumerate(entries):
            slots[position] = -1 if entry.slot is None else entry.slot
            faces_found[position], problems[position] = entry.faces_found, entry.problem
    outcomes = rows.assign(slot=slots, faces_found=faces_found, problem=problems)
    report_photos(outcomes)
    found = slots >= 0
    if not found.any():
        raise InputError(f"No photo in {manifest.path} gives a usable face. See the causes above.")
    missing = outcomes.loc[~found, [*rows.columns, "problem"]].reset_index(drop=True)
    return Faces(rows[found].reset_index(drop=True), missing, slots[found], cache.crops)


def _entries(rows: pd.DataFrame, finder: Finder, cache: FaceCache) -> Iterator[Entry]:
    method = finder.fingerprint()

    def key_of(photo: _Photo) -> bytes:
        image, face = photo
        try:
            digest = hashlib.sha256(photo_bytes(image))
        except PhotoError as error:
            raise InputError(f"{image!r}: {error}") from error
        digest.update(f"{method} {face}".encode())
        return digest.digest()

    def result_of(photo: _Photo) -> Result:
        image, face = photo
        try:
            crop = crop_face(decode_photo(photo_bytes(image)), face, finder)
        except PhotoError as error:
            return Result(None, problem=str(error))
        return Result(crop.pixels, crop.faces_found)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        for start in range(0, len(rows), _BATCH):
            photos = _photos(rows.iloc[start : start + _BATCH])
            keys = list(pool.map(key_of, photos))
            known = {key: entry for key in keys if (entry := cache.get(key))}
            new = {key: photo for key, photo in zip(keys, photos, strict=True) if key not in known}
            if new:
                known |= cache.add(dict(zip(new, pool.map(result_of, new.values()), strict=True)))
            yield from (known[key] for key in keys)


def _photos(rows: pd.DataFrame) -> list[_Photo]:
    eyes = rows.reindex(columns=list(EYES)).to_numpy(np.float64).tolist()
    return [
        (image, None if math.isnan(x1) else Face((x1, y1), (x2, y2)))
        for image, (x1, y1, x2, y2) in zip(rows["image"], eyes, strict=True)
    ]
