"""Interprets a Core ML package where Apple's runtime is absent."""

from pathlib import Path
from typing import Any

import coremltools as ct
from coremltools.converters.mil.mil import types

from export.contract import Array
from export.run.runners.base import Runner
from export.run.runners.coreml_function import Function
from export.run.runners.coreml_program import load_program


class InterpretedRunner(Runner):
    def __init__(self, path: Path) -> None:
        spec, program = load_program(path)
        self._function = Function(program.functions["main"])
        self._input = spec.description.input[0]
        self.steps = self._function.steps
        half = any(op.outputs[0].dtype == types.fp16 for op in self.steps)
        self.arithmetic = "float16" if half else "float32"
        self.runtime = f"MIL interpreter on coremltools {ct.__version__}"

    def run_one(self, case: Array) -> dict[str, Array]:
        names = self._function.output_names
        values = self._function(self._inputs(case), keep=names)
        return {name: values[name][0] for name in names}

    def tensors(self, case: Array) -> dict[str, Any]:
        """Every value that the program holds or computes for one case, by name."""
        return self._function(self._inputs(case))

    def _inputs(self, case: Array) -> dict[str, Array]:
        planar = case.transpose(2, 0, 1) if self._input.type.HasField("imageType") else case
        return {self._input.name: planar[None]}
