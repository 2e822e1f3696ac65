"""Converts a model, unless the cache has one that was made from all the same things.

An entry is named KEY-TRACE. The key digests what is known before a network runs. The trace digests
one run of it, on a generated case that the entry keeps, since only preparing tells what it takes.
"""

import json
import platform
import re
import shutil
import sys
import sysconfig
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from toolkit_export.base.batches import Named
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import checksum
from toolkit_export.bundle.destination import Destination
from toolkit_export.bundle.folder import Bundle
from toolkit_export.networks.fingerprint import digest, first_arguments, state_of, trace_of
from toolkit_export.networks.network import Network
from toolkit_export.pipeline import Exportable, Options, export_models
from toolkit_export.project.cache import reusable

_PROBE, _LINES = "probe.npz", "lines.json"


def converted(
    folder: Path,
    inputs: Callable[[], object],
    network: Network | None,
    prepare: Callable[[], Sequence[Exportable]],
    options: Options,
) -> tuple[Bundle, bool]:
    """With whether it was reused. `inputs` gives all that `prepare` reads, but for the network."""
    read = inputs()
    key = digest(read, network and state_of(network), _installation())
    runs = network if network and not network.sha256 else None  # a file's graph cannot change

    lines: list[str] = []

    def entry(probe: Named) -> Path:
        lines.clear()
        return folder / f"{key}-{trace_of(runs, probe, lines) if runs else 'file'}"

    if (probe := _earlier_probe(folder, key)) is not None and (
        found := _reused(entry(probe), lines)
    ):
        return found, True
    models = prepare()
    probe = first_arguments(runs, models[0]) if runs else {}

    def finish(staged: Path, _: object) -> None:
        if inputs() != read:
            raise InputError("Its files changed while it was being converted. Build again.")
        np.savez(staged / _PROBE, allow_pickle=False, **probe)
        (staged / _LINES).write_text(json.dumps(lines))

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if found := _reused(place := entry(probe), lines):
        return found, True
    destination = Destination(place, overwrite=True)
    return export_models(models, destination, replace(options, finish=finish)), False


def _reused(folder: Path, lines: Sequence[str]) -> Bundle | None:
    """With today's `lines`, since the same code may have moved in its files."""
    if not (entry := reusable(folder)) or not lines:
        return entry
    try:
        moved = dict(zip(json.loads((folder / _LINES).read_text()), lines, strict=True))
    except (OSError, ValueError):
        shutil.rmtree(folder, ignore_errors=True)
        return None
    earlier = re.compile(rf"(?<![\w/])({'|'.join(map(re.escape, moved))})\b")
    record = earlier.sub(lambda line: moved[line[0]], entry.record.model_dump_json())
    return replace(entry, record=entry.record.model_validate_json(record))


def contents(paths: Iterable[Path]) -> list[str]:
    """Their checksums. A file that several models share is read once."""
    stamps = ((path.resolve(), path.stat()) for path in paths)
    return [_checksum(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stamps]


def sources(package: Path) -> list[str]:
    """Stands for a package's version, which stays the same while its clone is edited."""
    files = (path for path in sorted(package.rglob("*")) if "__pycache__" not in path.parts)
    return contents(filter(Path.is_file, files))


@cache
def _checksum(path: Path, *stamp: int) -> str:
    return checksum(path)


def _installation() -> object:
    """Every installed package counts, since converters and networks lean on many."""
    site = Path(sysconfig.get_path("purelib"))  # a library may put its own folders on the path
    places = [place for place in map(Path, sys.path) if site not in place.parents]
    packages = {each.name for place in places for each in place.glob("*.dist-info")}
    machine = sys.platform, platform.machine(), platform.python_version()
    return machine, sorted(packages), sources(Path(__file__).parents[1])


def _earlier_probe(folder: Path, key: str) -> Named | None:
    for path in sorted(folder.glob(f"{key}-*/{_PROBE}"), key=lambda p: -p.parent.stat().st_mtime):
        try:
            with np.load(path) as arrays:
                return dict(arrays)
        except (OSError, ValueError, EOFError, BadZipFile):
            continue
    return None
