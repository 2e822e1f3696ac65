"""The only list of file formats. Each is a folder here and a row of `FORMATS`.

A folder has `convert.py`, with a `Converter` that writes a file and inspects what it wrote;
`metadata.py`, whose `read` needs no runtime; `profile.py`, whose `steps` times an inference; and
the runners that its row names. Nothing here imports a maker's library, so that each is loaded only
when, and where, it is used.
"""

import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Target: TypeAlias = str  # a key of FORMATS


@dataclass(frozen=True)
class Driver:
    """One way to run a file: a runner's class by name, and how to open the file with it."""

    runner: str  # "folder.module:Class"
    options: Mapping[str, str | int] = field(default_factory=dict)
    execution: Literal["native", "emulated", "interpreted"] = "native"
    accelerator: str = "cpu"
    forces_half: bool = False  # every float operation is asked to be half precision

    def __str__(self) -> str:
        return f"{self.accelerator} float16" if self.forces_half else self.accelerator

    @property
    def import_path(self) -> str:
        return f"{__name__}.{self.runner}"


@dataclass(frozen=True, kw_only=True)
class Format:
    suffix: str
    converters: tuple[str, ...]  # packages, whose versions a bundle records
    platforms: str  # where all of those have a build
    runtime: str  # the package that runs a file
    cpu: Driver
    accelerators: Sequence[Driver] = ()  # those of this machine
    emulations: Mapping[str, Driver] = field(default_factory=dict)  # of a precision, by its name
    portable: bool = True  # its runtime is light, and has builds for x86-64 and ARM Linux


def core_ml_driver(units: str, accelerator: str = "cpu") -> Driver:
    return Driver("coreml.run:CoreMLRunner", {"compute_units": units}, accelerator=accelerator)


_INTERPRETER = Driver("coreml.interpreter:InterpretedRunner", execution="interpreted")
_APPLE_SILICON = (sys.platform, platform.machine()) == ("darwin", "arm64")
_COMPUTE_UNITS = {"gpu": "CPU_AND_GPU", "neural-engine": "CPU_AND_NE"} if _APPLE_SILICON else {}

FORMATS: dict[Target, Format] = {
    "coreml": Format(
        suffix=".mlpackage",
        converters=("coremltools",),
        platforms="macOS and Linux x86-64",
        runtime="coremltools",
        cpu=core_ml_driver("CPU_ONLY") if sys.platform == "darwin" else _INTERPRETER,
        accelerators=[core_ml_driver(units, name) for name, units in _COMPUTE_UNITS.items()],
        portable=False,
    ),
    "tflite": Format(
        suffix=".tflite",
        converters=("litert-torch", "ai-edge-quantizer", "ai-edge-litert"),
        platforms="Linux x86-64 and Apple silicon",
        runtime="ai-edge-litert",
        cpu=Driver("tflite.run:TFLiteRunner", {"threads": 1}),
    ),
    "onnx": Format(
        suffix=".onnx",
        converters=("onnx", "onnxscript", "onnxruntime"),
        platforms="Linux, macOS and Windows",
        runtime="onnxruntime",
        cpu=Driver("onnx.run:OnnxRunner", {"threads": 1}),
        emulations={
            "float16": Driver("onnx.run_half:HalfPrecisionOnnxRunner", {"threads": 1}, "emulated")
        },
    ),
}
TARGETS = tuple(FORMATS)
MODEL_SUFFIXES = {each.suffix: target for target, each in FORMATS.items()}


def targets_named(names: str | Sequence[str]) -> list[Target]:
    """One name or several, with "all" spelled out."""
    names = [names] if isinstance(names, str) else names
    return [one for name in names for one in (TARGETS if name == "all" else [name])]
