"""Converts for any target: finds its converter, silences it, and holds the file to the contract."""

import importlib
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Protocol

from toolkit_export.base.errors import UnavailableError
from toolkit_export.base.silence import silenced
from toolkit_export.contract import Precision
from toolkit_export.formats import FORMATS, Target
from toolkit_export.formats.saved import Saved, hold_to_contract
from toolkit_export.graph.failures import explained
from toolkit_export.graph.plan import PLAIN, Plan, Scheme
from toolkit_export.graph.source import Metadata, Source


def converter(target: Target, verbose: bool = False) -> ModuleType:
    try:
        with silenced(verbose):
            return importlib.import_module(f"toolkit_export.formats.{target}.convert")
    except ImportError as error:
        needs = FORMATS[target]
        raise UnavailableError(
            f"The {target} target cannot be exported here ({error}). Its converter, "
            f"{needs.converters[0]}, has builds for {needs.platforms} only. Export there and copy "
            "the bundle, or choose another --target."
        ) from None


class Converter(Protocol):
    """Does the slow part once, so that a file in another precision or to another plan is quick."""

    scheme: Scheme

    def write(self, precision: Precision, plan: Plan, path: Path, metadata: Metadata) -> Saved: ...


class Conversion:
    """One model for one target. Its files' metadata names their precision."""

    def __init__(self, source: Source, target: Target, verbose: bool = False) -> None:
        self._source, self._target, self._verbose = source, target, verbose
        self._converter: Converter | None = None

    @property
    def has_begun(self) -> bool:
        """Whether the part that all precisions share has succeeded."""
        return self._converter is not None

    @property
    def scheme(self) -> Scheme:
        return self._begun().scheme

    def write(self, precision: Precision, path: Path, plan: Plan = PLAIN) -> Saved:
        """Write the file, reopen it, and return what it says about itself."""
        begun, failed = self._begun(), f"The {self._target} converter failed in {precision}"
        metadata = {"precision": precision} | self._source.metadata
        with explained(failed, self._source, self._verbose):
            saved = begun.write(precision, plan, path, metadata)
        hold_to_contract(saved, replace(self._source, metadata=metadata), precision)
        return saved

    def _begun(self) -> Converter:
        if self._converter is None:
            module = converter(self._target, self._verbose)
            with explained(f"The {self._target} converter failed", self._source, self._verbose):
                self._converter = module.Converter(self._source)
        return self._converter


def convert(source: Source, target: Target, precision: Precision, path: Path) -> Saved:
    return Conversion(source, target).write(precision, path)


def tool_versions(target: Target) -> dict[str, str]:
    return {
        name: version(name) for name in ("skintone-toolkit", "torch", *FORMATS[target].converters)
    }
