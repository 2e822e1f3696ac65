"""Opens a model file in this process, with the runtime that this machine has for its format."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolkit_export.base.errors import GateError, InputError, ToolkitError, UnavailableError
from toolkit_export.base.silence import silenced
from toolkit_export.formats import FORMATS, MODEL_SUFFIXES, Driver, Target
from toolkit_export.formats.runner import Runner


class RuntimeRefusal(GateError):
    """A runtime that works could not load or run this file."""


@contextmanager
def as_refusal(doing: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ToolkitError):
        raise
    except Exception as error:  # each runtime has exception types of its own
        raise RuntimeRefusal(f"The runtime cannot {doing}: {error}") from None


def resolve(driver: Driver, path: Path) -> type[Runner]:
    try:
        with silenced():
            kind: type[Runner] = pkgutil.resolve_name(driver.import_path)
    except ImportError as error:
        target = target_of(path)
        raise UnavailableError(
            f"A {target} file needs the package {FORMATS[target].runtime}, which cannot be "
            f"imported here ({error}). Use another --target, or run `pip install .` in the "
            "toolkit's clone, which adds it wherever its maker publishes a build."
        ) from None
    return kind


def target_of(path: Path) -> Target:
    if path.suffix not in MODEL_SUFFIXES:
        raise InputError(f"{path} is not a model file: it ends in none of {[*MODEL_SUFFIXES]}.")
    return MODEL_SUFFIXES[path.suffix]


def open_runner(path: Path, driver: Driver | None = None) -> Runner:
    """Load a model file; by default, on one CPU thread."""
    driver = driver or FORMATS[target_of(path)].cpu
    kind = resolve(driver, path)
    with as_refusal(f"load {path.name}"), silenced():
        return kind(path, **driver.options)  # type: ignore[call-arg]
