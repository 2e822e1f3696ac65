"""Opens a model file in this process, with the runtime that this machine has for its format."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from toolkit_export.base.errors import GateError, InputError, ToolkitError, UnavailableError
from toolkit_export.base.silence import silenced
from toolkit_export.contract import Target
from toolkit_export.formats.runner import Runner

MODEL_SUFFIXES: dict[str, Target] = {".mlpackage": "coreml", ".tflite": "tflite", ".onnx": "onnx"}
_PACKAGES = {"coreml": "coremltools", "tflite": "ai-edge-litert", "onnx": "onnxruntime"}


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


@dataclass(frozen=True)
class Driver:
    """A runner's class by name, so that nothing is imported before it is needed, or where."""

    runner: str  # "module:Class"
    options: dict[str, str | int] = field(default_factory=dict)

    def resolve(self, path: Path) -> type[Runner]:
        try:
            with silenced():
                kind: type[Runner] = pkgutil.resolve_name(self.runner)
        except ImportError:
            target = target_of(path)
            raise UnavailableError(
                f"A {target} file needs the package {_PACKAGES[target]}, which cannot be imported "
                "here: its maker may publish no build for this platform. Use another --target."
            ) from None
        return kind

    def open(self, path: Path) -> Runner:
        kind = self.resolve(path)
        with as_refusal(f"load {path.name}"), silenced():
            return kind(path, **self.options)  # type: ignore[call-arg]


INTERPRETED_CORE_ML = Driver("toolkit_export.formats.coreml.interpreter:InterpretedRunner")


def target_of(path: Path) -> Target:
    if path.suffix not in MODEL_SUFFIXES:
        raise InputError(f"{path} is not a model file: it ends in none of {[*MODEL_SUFFIXES]}.")
    return MODEL_SUFFIXES[path.suffix]


def core_ml_driver(compute_units: str) -> Driver:
    return Driver(
        "toolkit_export.formats.coreml.run:CoreMLRunner", {"compute_units": compute_units}
    )


def cpu_driver(target: Target, threads: int = 1) -> Driver:
    if target == "coreml":
        return core_ml_driver("CPU_ONLY") if sys.platform == "darwin" else INTERPRETED_CORE_ML
    runner = {"tflite": "tflite.run:TFLiteRunner", "onnx": "onnx.run:OnnxRunner"}[target]
    return Driver(f"toolkit_export.formats.{runner}", {"threads": threads})


def open_runner(path: Path) -> Runner:
    """Load a `.tflite`, `.onnx` or `.mlpackage` on one CPU thread."""
    return cpu_driver(target_of(path)).open(path)
