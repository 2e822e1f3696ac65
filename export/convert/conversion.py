"""Converts for any target: finds its converter, silences it, and holds the file to the contract."""

import importlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

from export.base.errors import ToolkitError, UnavailableError
from export.base.silence import silenced
from export.contract import Precision, Target
from export.convert.saved import Saved, hold_to_contract
from export.convert.source import Source


@dataclass(frozen=True)
class Format:
    suffix: str
    packages: tuple[str, ...]
    platforms: str  # where all of those packages have a build


FORMATS: dict[Target, Format] = {
    "coreml": Format(".mlpackage", ("coremltools",), "macOS and Linux x86-64"),
    "tflite": Format(
        ".tflite",
        ("litert-torch", "ai-edge-quantizer", "ai-edge-litert"),
        "Linux x86-64 and Apple silicon",
    ),
    "onnx": Format(".onnx", ("onnx", "onnxscript", "onnxruntime"), "Linux, macOS and Windows"),
}


def converter(target: Target, verbose: bool = False) -> ModuleType:
    try:
        with silenced(verbose):
            return importlib.import_module(f"export.convert.{target}")
    except ImportError as error:
        needs = FORMATS[target]
        raise UnavailableError(
            f"The {target} target cannot be exported here ({error}). Its converter, "
            f"{needs.packages[0]}, has builds for {needs.platforms} only. Export there and copy "
            "the bundle, or choose another --target."
        ) from None


def convert(
    source: Source, target: Target, precision: Precision, path: Path, verbose: bool = False
) -> Saved:
    """Write the file, reopen it, and return what it says about itself."""
    module = converter(target, verbose)
    try:
        with silenced(verbose):
            module.convert(source, precision, path)
            saved: Saved = module.inspect(path)
    except (ToolkitError, OSError):
        raise
    except Exception as error:  # the converters raise every kind
        if verbose:
            raise
        cause = str(error).strip().partition("\n")[0]
        raise UnavailableError(
            f"The {target} converter failed in {precision}: {type(error).__name__}: {cause}\n"
            "Run again with --verbose for its log."
        ) from error
    hold_to_contract(saved, source, precision)
    return saved


def tool_versions(target: Target) -> dict[str, str]:
    return {
        name: version(name) for name in ("skintone-toolkit", "torch", *FORMATS[target].packages)
    }
