"""8-bit activations for a Core ML trunk, which the Neural Engine has a fast path for from iOS 17.

`linear_quantize_activations` measures ranges in Apple's runtime, so it needs macOS. This measures
them in the interpreter, and hands them to the three graph passes behind that function.
"""

import sys
from collections.abc import Container
from pathlib import Path
from typing import Any

from coremltools.converters.mil.mil import types
from coremltools.converters.mil.mil.passes.defs.optimize_activation_quantization import (
    insert_suffix_quantize_dequantize_pair as _AfterOperations,
)
from coremltools.converters.mil.mil.passes.pass_registry import PASS_REGISTRY
from coremltools.models.utils import _apply_graph_pass
from coremltools.optimize import coreml as optimize
from coremltools.optimize.coreml._quantization_passes import (
    insert_prefix_quantize_dequantize_pair as _BeforeOperations,
)

from toolkit_export.base.errors import GateError, UnavailableError
from toolkit_export.formats.coreml.interpreter import InterpretedRunner
from toolkit_export.graph.source import Source

Ranges = dict[str, dict[str, float]]  # by tensor, in coremltools' terms: rmin and rmax


class Activations:
    """The ranges around each convolution, linear layer, pool and sum in half precision."""

    def __init__(self, model: Any, source: Source) -> None:
        runner, kinds = _interpreter(Path(model.package_path)), _BeforeOperations.SUPPORTED_OP_TYPES
        self._model = model
        steps = [op for op in runner.steps if op.op_type in kinds]
        steps = [op for op in steps if op.outputs[0].dtype == types.fp16]
        self._operands = {
            op.name: [op.inputs[key].name for key in ("x", "y") if key in op.inputs] for op in steps
        }
        self._results = {op.name: _result(op) for op in steps}
        tensors = {name for names in self._operands.values() for name in names}
        tensors |= {result.name for result in self._results.values()}
        # A ReLU6 is a `clip` here, which the pass rounds before. What it cuts off needs no levels.
        clipped = {
            result.name: result.child_ops[0].outputs[0].name
            for result in self._results.values()
            if [reader.op_type for reader in result.child_ops] == ["clip"]
        }
        self._ranges = _ranges(runner, tensors | {*clipped.values()}, source)
        self._ranges |= {before: self._ranges[after] for before, after in clipped.items()}

    def rounded(self, spared: Container[str]) -> Any:
        """The model with 8-bit operands and results, but for the operations of those names."""
        results = {
            op: [result.name]
            for op, result in self._results.items()
            if not any(reader.name in spared for reader in result.child_ops)
        }
        passes = []
        for step, tensors in (_BeforeOperations(), self._operands), (_AfterOperations(), results):
            grids = {
                op: _grid([self._ranges[name] for name in names])
                for op, names in tensors.items()
                if op not in spared
            }
            step.activation_stats = self._ranges
            step.config = optimize.OptimizationConfig(op_name_configs=grids)
            passes.append(step)
        passes.append(PASS_REGISTRY["common::dequantize_quantize_pair_elimination"])
        return _apply_graph_pass(self._model, passes, skip_model_load=True)


def _result(op: Any) -> Any:
    """What Apple's pass rounds after an operation: its activation's result, or else its own."""
    for reader in op.outputs[0].child_ops[:1]:
        if reader.op_type in _AfterOperations._allowed_activations and reader.outputs[0].child_ops:
            return reader.outputs[0]
    return op.outputs[0]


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


def _ranges(runner: InterpretedRunner, names: set[str], source: Source) -> Ranges:
    """The true minimum and maximum of each tensor, with zero, unless tuning chose others."""
    ranges = {name: {"rmin": 0.0, "rmax": 0.0} for name in names}
    for feed in source.calibration_feeds():
        tensors = runner.tensors({name: batch[0] for name, batch in feed.items()})
        for name, seen in ranges.items():
            seen["rmin"] = min(seen["rmin"], float(tensors[name].min()))
            seen["rmax"] = max(seen["rmax"], float(tensors[name].max()))
    for seen in ranges.values():
        seen["rmin"], seen["rmax"] = source.range_of(seen["rmin"], seen["rmax"])
    return ranges


def _grid(ranges: list[dict[str, float]]) -> Any:
    """Zero is level 0 either way. What is never negative, as after a ReLU, spends none on signs."""
    if all(seen["rmin"] == 0 < seen["rmax"] for seen in ranges):
        return optimize.OpLinearQuantizerConfig(mode="linear", dtype="uint8")
    return optimize.OpLinearQuantizerConfig(mode="linear_symmetric", dtype="int8")
