"""Interprets a Core ML package where Apple's runtime is absent.

Each operation computes in float32 and rounds its result to the type that the program declares, so
half-precision and 8-bit tensors are rounded as on a phone. Sums inside an operation are not.
"""

from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
from coremltools.converters.mil.mil import types

from export.base.errors import UnavailableError
from export.contract import Array
from export.run.runners.base import Runner
from export.run.runners.coreml_operations import OPERATIONS
from export.run.runners.coreml_program import load_program


class InterpretedRunner(Runner):
    def __init__(self, path: Path) -> None:
        spec, program = load_program(path)
        self._function = program.functions["main"]
        self._input = spec.description.input[0]
        self._constants: dict[str, Any] = {}
        self.steps = []
        for op in self._function.operations:
            if op.op_type == "const":
                self._constants[op.outputs[0].name] = _widened(op.outputs[0].val)
            elif op.op_type.startswith("constexpr_"):
                self._constants[op.outputs[0].name] = _widened(op.materialized_val_inference())
            elif op.op_type in OPERATIONS:
                self.steps.append(op)
            else:
                raise UnavailableError(
                    f"The Core ML interpreter does not know the operation `{op.op_type}`. "
                    "Export and check this model on macOS."
                )
        half = any(op.outputs[0].dtype == types.fp16 for op in self.steps)
        self.arithmetic = "float16" if half else "float32"
        self.runtime = f"MIL interpreter on coremltools {ct.__version__}"

    def run_one(self, case: Array) -> dict[str, Array]:
        values = self.tensors(case)
        return {output.name: values[output.name][0] for output in self._function.outputs}

    def tensors(self, case: Array) -> dict[str, Any]:
        """Every value that the program holds or computes for one case, by name."""
        planar = case.transpose(2, 0, 1) if self._input.type.HasField("imageType") else case
        values = self._constants | {self._input.name: planar[None].astype(np.float32)}
        with np.errstate(all="ignore"):  # an overflow is a result, and is judged as one
            for op in self.steps:
                arguments = {
                    key: [values[v.name] for v in var]
                    if isinstance(var, list | tuple)
                    else values[var.name]
                    for key, var in op.inputs.items()
                }
                (output,) = op.outputs
                result = np.asarray(OPERATIONS[op.op_type](**arguments))
                declared = types.nptype_from_builtin(output.dtype)
                values[output.name] = _widened(result.astype(declared))
        return values


def _widened(value: Any) -> Any:
    return value.astype(np.float32) if getattr(value, "dtype", None) == np.float16 else value
