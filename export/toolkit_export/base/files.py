"""Files and folders that are written whole or not at all, and their checksums."""

import hashlib
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import BaseFileLock, FileLock, Timeout

from toolkit_export.base.disks import require_writable, writing_to
from toolkit_export.base.errors import InputError

_PARTIAL = re.compile(r"\..+\.[0-9a-f]{8}\.partial(\.[^.]*)?")
_LOCK = ".in-use"


def cache_folder() -> Path:
    """The user's cache: `$TOOLKIT_CACHE`, or the operating system's usual place."""
    return Path(os.environ.get("TOOLKIT_CACHE") or platformdirs.user_cache_dir("skintone-toolkit"))


def checksum(path: Path) -> str:
    """SHA-256 of a file; of a folder, that of its `checksum  relative/path` lines by path."""
    if path.is_dir():
        lines = (f"{digest}  {name}\n" for name, digest in checksums(path).items())
        return hashlib.sha256("".join(lines).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums(folder: Path) -> dict[str, str]:
    """The checksum of every file below `folder`, by relative path."""
    names = (file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    return {name: checksum(folder / name) for name in sorted(names)}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name with the same suffix, which becomes `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file to write.")
    path = path.resolve()
    with _partial(path) as temporary:
        yield temporary
        _flush(temporary)
        temporary.replace(path)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder, which replaces `path` and all in it if the block succeeds.

    That takes two renames. A kill between them leaves the old folder whole, for `restore_folder`.
    """
    path = path.resolve()
    restore_folder(path)
    with _partial(path) as staged:
        staged.mkdir()
        yield staged
        with _swap_lock(path):
            try:
                with suppress(FileNotFoundError):
                    path.rename(_set_aside(path))
                staged.rename(path)
            finally:
                _end_swap(path)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder. If a kill leaves it, the next one removes it."""
    with _partial(Path(tempfile.gettempdir(), "toolkit")) as folder:
        folder.mkdir(mode=0o700)
        yield folder


@contextmanager
def all_temporary_files_in_scratch() -> Iterator[None]:
    """Those of libraries too. It holds for the whole process, so it is for commands."""
    with scratch_folder() as folder:
        before, tempfile.tempdir = tempfile.tempdir, str(folder)
        try:
            yield
        finally:
            tempfile.tempdir = before


def restore_folder(path: Path) -> None:
    """Call this before taking a folder for missing: it waits for a swap, or ends a killed one."""
    path = Path(os.path.realpath(path))  # `resolve` raises on a loop of links
    if os.path.lexists(_set_aside(path)):
        with _swap_lock(path):
            _end_swap(path)


def _end_swap(path: Path) -> None:
    """The old folder returns if no new one arrived, and else goes."""
    if not (old := _set_aside(path)).exists():
        return
    if path.is_dir() and not any(path.iterdir()):
        path.rmdir()  # a script's mkdir, not the new one
    if path.exists():
        _remove(old.rename(_partial_name(path)))  # so that half of it can never return
    else:
        old.rename(path)


def _set_aside(path: Path) -> Path:
    return path.parent / f".{path.name}.previous.partial"


@contextmanager
def _swap_lock(path: Path) -> Iterator[None]:
    lock = _lock_of(_set_aside(path))
    try:
        with suppress(NotImplementedError):  # a disk without locks
            lock.acquire()
        yield
    finally:
        _release(lock)


def _partial_name(path: Path) -> Path:
    return path.with_name(f".{path.stem[:48]}.{uuid.uuid4().hex[:8]}.partial{path.suffix}")


@contextmanager
def _partial(path: Path) -> Iterator[Path]:
    """A name beside `path`, gone after the block. A lock tells other runs that it is in use."""
    partial = _partial_name(path)
    lock = _lock_of(partial)
    try:
        with writing_to(path):
            make_room(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(Timeout, NotImplementedError):  # without locks, nobody removes it either
                lock.acquire(blocking=False)
            yield partial
    finally:
        _discard(partial, lock)


def make_room(path: Path) -> None:
    """Remove leftovers beside `path`, and fail now, not after the work, if it cannot be written."""
    _remove_leftovers(path.resolve().parent)
    require_writable(path)


def _remove_leftovers(folder: Path) -> None:
    """Remove what killed runs left half written. The system has released their locks."""
    names = {path.name.removesuffix(_LOCK) for path in folder.glob(".*.partial*")}
    for name in filter(_PARTIAL.fullmatch, names):
        lock = _lock_of(folder / name)
        with suppress(OSError, NotImplementedError):  # in use, or somebody else's
            lock.acquire(blocking=False)
            _discard(folder / name, lock)


def _lock_of(partial: Path) -> BaseFileLock:
    return FileLock(f"{partial}{_LOCK}", thread_local=False)


def _discard(partial: Path, lock: BaseFileLock) -> None:
    _remove(partial)
    _release(lock)


def _release(lock: BaseFileLock) -> None:
    lock.release()
    _remove(Path(lock.lock_file))


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def size_of(path: Path) -> int:
    """The bytes of a file, or of all the files in a folder."""
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
