"""Evaluates a function of an ML Program, one operation after another.

Each operation computes in float32 and rounds its result to the type that the program declares, so
half-precision and 8-bit tensors are rounded as on a phone. Sums inside an operation are not.
"""

import inspect
from collections.abc import Container, Mapping
from typing import Any, Literal, get_args, get_origin

import numpy as np
from coremltools.converters.mil.mil import types

from toolkit_export.base.batches import Array
from toolkit_export.base.errors import UnavailableError
from toolkit_export.formats.coreml.operations import OPERATIONS
from toolkit_export.formats.coreml.operations.arrays import tensor

# Parameters that change no value. Indices are always validated, every result is held to its
# declared shape and type, and `topk` may sort when it is not asked to.
_INERT = {"validate_indices", "output_shape", "output_indices_dtype", "sort"}


class Function:
    """Decodes the weights once, and refuses at once what it could not compute."""

    def __init__(self, function: Any) -> None:
        self._inputs = function.inputs
        self.output_names: list[str] = [output.name for output in function.outputs]
        self.steps = []
        self._constants: dict[str, Any] = {}
        for op in function.operations:
            if op.op_type == "const":
                self._constants[op.outputs[0].name] = _widened(op.outputs[0].val)
            elif op.op_type.startswith("constexpr_"):
                self._constants[op.outputs[0].name] = _widened(op.materialized_val_inference())
            else:
                _require_known(op)
                self.steps.append(op)
        self._last_reader = {var.name: op for op in self.steps for var in op.get_flattened_inputs()}

    def __call__(
        self, inputs: Mapping[str, Array], keep: Container[str] | None = None
    ) -> dict[str, Any]:
        """Values by name: all of them, or at least those in `keep`, which saves memory.

        A half-precision value is held in a float32 array.
        """
        with np.errstate(all="ignore"):  # an overflow is a result, and is judged as one
            values = self._constants | {
                name: _rounded(np.array(inputs[name]), var) for name, var in self._inputs.items()
            }
            for op in self.steps:
                values.update(_results(op, values))
                if keep is not None:
                    for var in op.get_flattened_inputs():
                        if self._last_reader[var.name] is op and var.name not in keep:
                            values.pop(var.name, None)
        return values


def _require_known(op: Any) -> None:
    if op.op_type not in OPERATIONS:
        raise _unknown(f"the operation `{op.op_type}`")
    signature = inspect.signature(OPERATIONS[op.op_type])
    try:
        signature.bind(**dict.fromkeys(op.inputs.keys() - _INERT))
    except TypeError:
        raise _unknown(f"`{op.op_type}` with the parameters {', '.join(op.inputs)}") from None
    for name, parameter in signature.parameters.items():
        if get_origin(parameter.annotation) is Literal and name in op.inputs:
            value = op.inputs[name].val
            if value not in get_args(parameter.annotation):
                raise _unknown(f"`{op.op_type}` with the {name} `{value}`")


def _results(op: Any, values: dict[str, Any]) -> dict[str, Array]:
    arguments = {
        key: [values[v.name] for v in var] if isinstance(var, list | tuple) else values[var.name]
        for key, var in op.inputs.items()
        if key not in _INERT
    }
    try:
        computed = OPERATIONS[op.op_type](**arguments)
    except IndexError as error:  # Core ML leaves the result undefined
        raise _unknown(f"what `{op.op_type}` gives when {error}") from None
    results = {}
    parts = computed if isinstance(computed, tuple) else (computed,)
    for var, part in zip(op.outputs, parts, strict=True):
        result = results[var.name] = _rounded(np.asarray(part), var)
        if result.shape != var.shape:
            raise _unknown(f"how `{op.op_type}` gives the shape {var.shape}, not {result.shape}")
    return results


def _rounded(values: Array, declared: Any) -> Array:
    if declared.dtype == types.fp16:  # numpy's own conversion takes longer than most operations
        return tensor(values.astype(np.float32, copy=False)).half().float().numpy()
    return values.astype(types.nptype_from_builtin(declared.dtype), copy=False)


def _widened(value: Any) -> Any:
    return value.astype(np.float32) if getattr(value, "dtype", None) == np.float16 else value


def _unknown(what: str) -> UnavailableError:
    return UnavailableError(
        f"The Core ML interpreter does not know {what}. Export and check this model on macOS."
    )
