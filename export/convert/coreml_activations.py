"""8-bit activations for a Core ML trunk, which the Neural Engine has a fast path for from iOS 17.

`linear_quantize_activations` measures ranges in Apple's runtime, so it needs macOS. This measures
them in the interpreter, and hands them to the graph pass behind that function.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from coremltools.converters.mil.mil import types
from coremltools.models.utils import _apply_graph_pass
from coremltools.optimize import coreml as optimize
from coremltools.optimize.coreml._quantization_passes import insert_prefix_quantize_dequantize_pair

from export.base.errors import GateError, UnavailableError
from export.run.runners.base import Named
from export.run.runners.coreml_interpreter import InterpretedRunner

Ranges = dict[str, dict[str, float]]  # by tensor, in coremltools' terms: rmin and rmax


def quantize_activations(model: Any, calibration: Iterable[Named]) -> Any:
    """Round what enters each convolution, linear layer, pool and sum that is in half precision."""
    runner = _interpreter(Path(model.package_path))
    quantizer = insert_prefix_quantize_dequantize_pair()
    operands = {
        op.name: [op.inputs[key].name for key in ("x", "y") if key in op.inputs]
        for op in runner.steps
        if op.op_type in quantizer.SUPPORTED_OP_TYPES and op.outputs[0].dtype == types.fp16
    }
    ranges = _ranges(runner, {name for names in operands.values() for name in names}, calibration)
    quantizer.activation_stats = ranges
    quantizer.config = optimize.OptimizationConfig(
        op_name_configs={op: _grid([ranges[n] for n in names]) for op, names in operands.items()}
    )
    return _apply_graph_pass(model, quantizer, skip_model_load=True)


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
