"""The cache of aligned faces: one append-only file of pixels, and an index to it.

Pixels reach the disk before the index names them, and SQLite lets one writer in at a time. So a
kill leaves at most unnamed bytes at the end, which the next writer overwrites.
"""

import os
import shutil
import sqlite3
import weakref
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from export.base.errors import InputError, UnavailableError
from export.base.files import cache_folder
from toolkit.domain.contract import SIZE
from toolkit.photos.align import Pixels

_CROPS = "crops.rgb"
_CROP_BYTES = SIZE * SIZE * 3
_WAIT_SECONDS = 300  # for another run's write


@dataclass(frozen=True)
class Entry:
    """What became of one photo: its crop's place in the file, or why it has none."""

    slot: int | None
    faces_found: int
    problem: str


@dataclass(frozen=True)
class Result:
    """One photo's crop, or why it has none."""

    pixels: Pixels | None
    faces_found: int = 0
    problem: str = ""


@dataclass(frozen=True)
class Usage:
    """One kind of thing that is kept from people's photos."""

    kind: str
    count: int
    folder: Path
    size: int  # bytes

    def __str__(self) -> str:
        return f"{self.count:,} {self.kind} ({self.size / 1e6:,.1f} MB) in {self.folder}"


class CropFile:
    """The file of crops. It stays readable even if the cache is cleared meanwhile."""

    def __init__(self, path: Path) -> None:
        flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
        self._file = os.fdopen(os.open(path, flags, 0o600), "r+b", buffering=0)
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return os.fstat(self._file.fileno()).st_size // _CROP_BYTES

    def read(self, slots: NDArray[np.intp]) -> Pixels:
        """Copy crops out. Mapping afresh each time keeps read pages out of the process's memory."""
        mapped = np.memmap(self._file, np.uint8, "r", shape=(len(self), SIZE, SIZE, 3))
        return np.asarray(mapped).take(slots, axis=0)

    def write(self, slot: int, crops: list[Pixels]) -> None:
        """Put crops on the disk, from this slot on."""
        with open(self._file.fileno(), "wb", closefd=False) as out:
            out.seek(slot * _CROP_BYTES)
            out.writelines(crop.tobytes() for crop in crops)
        os.fsync(self._file.fileno())


class FaceCache:
    """Results by key, shared between runs."""

    def __init__(self, index: sqlite3.Connection, crops: CropFile) -> None:
        self._index = index
        self.crops = crops

    def get(self, key: bytes) -> Entry | None:
        """The entry under a key, if there is one."""
        query = "SELECT slot, faces_found, problem FROM photos WHERE key = ?"
        found = self._index.execute(query, (key,)).fetchone()
        return Entry(*found) if found else None

    def add(self, results: Mapping[bytes, Result]) -> dict[bytes, Entry]:
        """Store results, all or none. Where another run was quicker, its entry stands."""
        entries = {}
        crops: list[Pixels] = []
        with self._index:
            self._index.execute("BEGIN IMMEDIATE")
            start = self.slots_used()
            for key, result in results.items():
                entry = self.get(key)
                if entry is None:
                    slot = None
                    if result.pixels is not None:
                        slot = start + len(crops)
                        crops.append(result.pixels)
                    entry = Entry(slot, result.faces_found, result.problem)
                    self._index.execute(
                        "INSERT INTO photos VALUES (?, ?, ?, ?)",
                        (key, slot, entry.faces_found, entry.problem),
                    )
                entries[key] = entry
            self.crops.write(start, crops)
        return entries

    def slots_used(self) -> int:
        """How many crops the index names."""
        return int(self._index.execute("SELECT IFNULL(MAX(slot) + 1, 0) FROM photos").fetchone()[0])


@contextmanager
def open_cache() -> Iterator[FaceCache]:
    """Open the user's cache of faces, which only that user can read."""
    folder = _folder()
    damaged = f"The face cache in {folder} is damaged. Run `toolkit cache clear` and try again."
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        crops = CropFile(folder / _CROPS)
        (folder / "index.sqlite").touch(mode=0o600)
        with closing(sqlite3.connect(folder / "index.sqlite", _WAIT_SECONDS)) as index:
            index.execute(
                "CREATE TABLE IF NOT EXISTS photos (key BLOB PRIMARY KEY, slot INTEGER UNIQUE, "
                "faces_found INTEGER, problem TEXT) WITHOUT ROWID"
            )
            cache = FaceCache(index, crops)
            if cache.slots_used() > len(crops):
                raise InputError(damaged)
            yield cache
    except (OSError, sqlite3.OperationalError) as error:
        raise UnavailableError(
            f"The face cache in {folder} cannot be written ({error}). Each face takes 48 KiB: "
            "free some space, or set TOOLKIT_CACHE to another folder, and try again."
        ) from error
    except sqlite3.DatabaseError as error:
        raise InputError(damaged) from error


def comparisons_folder() -> Path:
    """Where `toolkit compare` keeps the runs that it can resume, one folder each."""
    return cache_folder() / "comparisons"


def cache_usage() -> list[Usage]:
    """What the cache holds that comes from people's photos."""
    faces, runs = _folder(), comparisons_folder()
    crops = sum(path.stat().st_size for path in faces.glob(_CROPS)) // _CROP_BYTES
    return [
        Usage("aligned faces", crops, faces, _size(faces)),
        Usage("resumable comparisons", len([*runs.glob("*/")]), runs, _size(runs)),
    ]


def clear_cache() -> list[Usage]:
    """Delete all that comes from people's photos, and return what it was. Installed lanes stay."""
    held = cache_usage()
    for usage in held:
        if usage.folder.exists():
            shutil.rmtree(usage.folder)
    return held


def _folder() -> Path:
    return cache_folder() / "aligned-faces"


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
