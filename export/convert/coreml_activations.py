"""8-bit activations for a Core ML trunk, which the Neural Engine has a fast path for from iOS 17.

`linear_quantize_activations` measures ranges in Apple's runtime, so it needs macOS. This measures
them in the interpreter, and hands them to the graph pass behind that function.
"""

import sys
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

from coremltools.converters.mil.mil import types
from coremltools.models.utils import _apply_graph_pass
from coremltools.optimize import coreml as optimize
from coremltools.optimize.coreml._quantization_passes import (
    insert_prefix_quantize_dequantize_pair as _Quantizer,
)

from export.base.errors import GateError, UnavailableError
from export.run.runners.base import Named
from export.run.runners.coreml_interpreter import InterpretedRunner

Ranges = dict[str, dict[str, float]]  # by tensor, in coremltools' terms: rmin and rmax


class Activations:
    """The ranges of what enters each convolution, linear layer, pool and sum in half precision."""

    def __init__(self, model: Any, calibration: Iterable[Named]) -> None:
        runner, kinds = _interpreter(Path(model.package_path)), _Quantizer.SUPPORTED_OP_TYPES
        self._model = model
        self._operands = {
            op.name: [op.inputs[key].name for key in ("x", "y") if key in op.inputs]
            for op in runner.steps
            if op.op_type in kinds and op.outputs[0].dtype == types.fp16
        }
        tensors = {name for names in self._operands.values() for name in names}
        self._ranges = _ranges(runner, tensors, calibration)

    def rounded(self, chosen: Container[str]) -> Any:
        """The model with 8-bit operands for the operations of those names."""
        grids = {
            op: _grid([self._ranges[name] for name in names])
            for op, names in self._operands.items()
            if op in chosen
        }
        quantizer = _Quantizer()
        quantizer.activation_stats = self._ranges
        quantizer.config = optimize.OptimizationConfig(op_name_configs=grids)
        return _apply_graph_pass(self._model, quantizer, skip_model_load=True)


def _interpreter(package: Path) -> InterpretedRunner:
    try:
        return InterpretedRunner(package)
    except UnavailableError as error:
        if sys.platform != "darwin":
            raise
        # Apple's runtime can judge the other precisions, so "auto" must go on to them.
        raise GateError(
            "The ranges of 8-bit activations cannot be measured for this model. Export it for "
            f"iOS 16 to get 8-bit weights alone. {str(error).partition('. ')[0]}."
        ) from None


def _ranges(runner: InterpretedRunner, names: set[str], feeds: Iterable[Named]) -> Ranges:
    """The true minimum and maximum of each tensor, stretched to include zero."""
    ranges = {name: {"rmin": 0.0, "rmax": 0.0} for name in names}
    for feed in feeds:
        tensors = runner.tensors({name: batch[0] for name, batch in feed.items()})
        for name, seen in ranges.items():
            seen["rmin"] = min(seen["rmin"], float(tensors[name].min()))
            seen["rmax"] = max(seen["rmax"], float(tensors[name].max()))
    return ranges


def _grid(ranges: list[dict[str, float]]) -> Any:
    """Zero is level 0 either way. What is never negative, as after a ReLU, spends none on signs."""
    if all(seen["rmin"] == 0 < seen["rmax"] for seen in ranges):
        return optimize.OpLinearQuantizerConfig(mode="linear", dtype="uint8")
    return optimize.OpLinearQuantizerConfig(mode="linear_symmetric", dtype="int8")
