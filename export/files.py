"""Files and folders that are written whole or not at all, and their checksums."""

import ctypes
import hashlib
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from export.errors import InputError

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2  # RENAME_SWAP on macOS has the same value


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
    temporary = _sibling(path)
    try:
        yield temporary
        _flush(temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder, which replaces `path` and all in it if the block succeeds."""
    path = path.resolve()
    staged = _sibling(path)
    staged.mkdir()
    try:
        yield staged
        if not path.exists():
            staged.rename(path)
        elif not _exchange(staged, path):
            previous = path.rename(_sibling(path))
            try:
                staged.rename(path)
            except OSError:
                previous.rename(path)
                raise
            previous.rename(staged)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _sibling(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.stem}.{uuid.uuid4().hex[:8]}.partial{path.suffix}")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, so that a kill never finds neither. False where unsupported."""
    names = os.fsencode(first), os.fsencode(second)
    status: int = -1
    if sys.platform == "linux":
        rename = ctypes.CDLL(None).renameat2
        status = rename(_AT_FDCWD, names[0], _AT_FDCWD, names[1], _RENAME_EXCHANGE)
    elif sys.platform == "darwin":
        status = ctypes.CDLL(None).renamex_np(*names, _RENAME_EXCHANGE)
    return not status
