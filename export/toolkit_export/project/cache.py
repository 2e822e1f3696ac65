"""The cache of converted models. Each is a bundle without packages, and holds no photo."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from toolkit_export.base.errors import InputError
from toolkit_export.base.files import cache_folder, size_of
from toolkit_export.bundle.folder import Bundle, open_bundle

DAYS_KEPT = 30  # after a model's last use
MOST_BYTES = 2_000_000_000


def models_folder() -> Path:
    return cache_folder().resolve() / "converted-models"


def reusable(entry: Path) -> Bundle | None:
    """One that is damaged is deleted."""
    try:
        bundle = open_bundle(entry)
        bundle.inputs_sha256()
    except InputError:
        shutil.rmtree(entry, ignore_errors=True)
        return None
    os.utime(entry)
    return bundle


def prune(folder: Path, keeping: list[Path]) -> None:
    """Delete what has lain unused too long, and then the least recently used until the rest fit."""
    with suppress(FileNotFoundError):  # another build is pruning
        total, now = 0, time.time()
        for entry in sorted(folder.glob("[!.]*"), key=lambda entry: -entry.stat().st_mtime):
            total += size_of(entry)
            is_old = now - entry.stat().st_mtime > DAYS_KEPT * 24 * 3600
            if entry not in keeping and (is_old or total > MOST_BYTES):
                shutil.rmtree(entry)
