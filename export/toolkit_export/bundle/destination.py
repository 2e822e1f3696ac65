"""The folder that a bundle goes into: what may be replaced there, and writing it whole."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from toolkit_export.base.console import step
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import (
    cache_folder,
    checksum,
    checksums,
    make_room,
    replacing_folder,
    restore_folder,
)
from toolkit_export.base.ownership import Kind
from toolkit_export.base.records import write_record
from toolkit_export.bundle.folder import Bundle, open_bundle
from toolkit_export.bundle.record import RECORD, BundleRecord

# Adds the product's own files, such as app packages and a model card, to a staged bundle.
Finish = Callable[[Path, BundleRecord], None]

_BUNDLE = Kind("a bundle", lambda folder: (folder / RECORD).is_file(), is_folder=True)


class Destination:
    """A bundle's folder, as it was when an export was asked for. Make it before any slow work.

    To name a folder is to ask for the bundle there to be replaced, but not one that comes later.
    Only with `overwrite` may it be of a model with another name, or lose its other targets.
    """

    def __init__(self, folder: Path | str, overwrite: bool = False) -> None:
        self.folder, self.overwrite = Path(folder), overwrite
        restore_folder(self.folder)
        self._found = _stamp(self.folder)

    @property
    def has_changed(self) -> bool:
        return _stamp(self.folder) != self._found


@contextmanager
def claimed(destination: Destination, *model_ids: str) -> Iterator[Bundle | None]:
    """Hold the folder against other exports, and yield the bundle that is there, if any."""
    out = destination.folder
    folder = out.resolve()
    if Path.cwd().is_relative_to(folder) or os.path.ismount(folder):
        raise InputError(
            f"A bundle replaces its folder as a whole, which cannot be done to {folder}: it is a "
            "mount point, or the command runs inside it. Give --out a folder below it."
        )
    make_room(out)
    name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    lock = FileLock(cache_folder() / "locks" / name)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        with step(f"Waiting for another export into {out}"):
            lock.acquire()
    try:
        restore_folder(folder)
        previous = _previous(out)
        if previous and previous.record.model_ids != model_ids and destination.has_changed:
            raise _overtaken(out)
        if previous:
            _require_unedited(previous)
        yield previous
    finally:
        lock.release()


def require_same_name(destination: Destination, previous: Bundle | None, name: str) -> None:
    if previous and previous.record.package_name != name and not destination.overwrite:
        held = f"{'project' if previous.record.name else 'model'} {previous.record.package_name}"
        raise InputError(
            f"{destination.folder} holds the {held}, and this is {name}. Give --out another "
            "folder, or --overwrite to replace it."
        )


def write_bundle(
    out: Path,
    record: BundleRecord,
    parts: Mapping[str, Path],
    previous: Bundle | None,
    finish: Finish | None,
) -> Bundle:
    """`parts` maps each path in the bundle to the file or folder that belongs there."""
    with replacing_folder(out) as staged:
        for name, source in parts.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if source.is_dir() else shutil.copyfile)(source, staged / name)
        if finish:
            finish(staged, record)
        record = record.model_copy(update={"checksums": checksums(staged)})
        write_record(staged / RECORD, record)
        if previous:
            _keep_foreign_files(previous, staged)
        # The lock is in the user's cache, so it does not hold back other users or containers.
        now = _previous(out)
        if now and (previous is None or now.record != previous.record):
            raise _overtaken(out)
        if now:
            _require_unedited(now)
    return Bundle(out, record)


def _stamp(out: Path) -> tuple[int, int] | None:
    """Differs after every export into `out`, even of the same model."""
    if not (out / RECORD).is_file():
        return None
    status = (out / RECORD).stat()
    return status.st_ino, status.st_mtime_ns


def _overtaken(out: Path) -> InputError:
    return InputError(
        f"Another export wrote {out} while this one ran, and its bundle was left alone. "
        "Give --out another folder, or run this again to replace it."
    )


def _previous(out: Path) -> Bundle | None:
    return open_bundle(out) if _BUNDLE.claim(out) else None


def _require_unedited(bundle: Bundle) -> None:
    for name, recorded in bundle.record.checksums.items():
        if (path := bundle.folder / name).exists() and checksum(path) != recorded:
            raise InputError(
                f"{path} was edited after the export, and a new export would replace it. "
                "Move it out of the bundle, or give --out another folder."
            )


def _keep_foreign_files(previous: Bundle, staged: Path) -> None:
    """Carry over all that export did not write: notes, results files, an app's build folder."""
    for path in previous.folder.rglob("*"):
        name = path.relative_to(previous.folder).as_posix()
        if name == RECORD or name in previous.record.checksums:
            continue
        if path.is_dir() and not path.is_symlink():
            if not any(path.iterdir()):
                (staged / name).mkdir(parents=True, exist_ok=True)
            continue
        if os.path.lexists(staged / name):
            raise InputError(f"{path} is not the toolkit's, and export would replace it. Move it.")
        (staged / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, staged / name, follow_symlinks=False)
