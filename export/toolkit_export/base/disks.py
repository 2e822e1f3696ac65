"""Full and read-only disks: which path a failed write was for, and saying so."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PROBLEMS = {
    errno.ENOSPC: ("is full", "Free some space"),
    errno.EDQUOT: ("is over your quota", "Free some space"),
    errno.EROFS: ("is read-only", "Make it writable"),
}
_ALL_BUT_FULL = 64 * 1024  # bytes


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a write that its disk refuses into an `OSError` whose `filename` is `path`.

    A failed write names no file, and native libraries report it as any kind of error, so the disk
    is looked at too. Enter this inside any clean-up, which would free the space again.
    """
    try:
        yield
    except _Refused:
        raise
    except Exception as error:
        number = error.errno if isinstance(error, OSError) else None
        if isinstance(error, OSError) and _is_about_another_disk(error, path):
            raise
        if number not in _PROBLEMS:
            if shutil.disk_usage(_nearest_folder(path)).free >= _ALL_BUT_FULL:
                raise
            number = errno.ENOSPC
        assert number is not None
        raise _Refused(number, os.strerror(number), str(path)) from error


class _Refused(OSError):
    """Already names its path."""


def require_writable(path: Path) -> None:
    """Raise an `OSError` that names the place, if no new file can be put beside `path`."""
    folder = _nearest_folder(path.resolve().parent)
    try:
        with writing_to(path), tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"0")
    except PermissionError as error:
        raise PermissionError(error.errno, error.strerror, str(folder)) from None


def explain(error: OSError) -> str:
    """A message for the user."""
    if error.errno not in _PROBLEMS:
        place = f": {error.filename}" if error.filename else ""
        return f"{error.strerror or error}{place}"
    problem, remedy = _PROBLEMS[error.errno]
    if (path := _written(error)) is None:
        return f"A disk that this command writes to {problem}. {remedy}, and run it again."
    disk = _disk_of(path)
    return f"Cannot write {path}: the disk at {disk} {problem}. {remedy}, or use another disk."


def _written(error: OSError) -> Path | None:
    name = error.filename2 or error.filename  # a failed copy gives its source first
    return Path(name) if isinstance(name, str | Path) else None


def _is_about_another_disk(error: OSError, path: Path) -> bool:
    written = _written(error)
    return written is not None and _disk_of(written) != _disk_of(path)


def _disk_of(path: Path) -> Path:
    folder = _nearest_folder(path)
    return next(filter(os.path.ismount, (folder, *folder.parents)), folder)


def _nearest_folder(path: Path) -> Path:
    path = path.resolve()
    return next(filter(Path.is_dir, (path, *path.parents)), path)
