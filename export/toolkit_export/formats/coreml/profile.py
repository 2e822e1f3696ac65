"""A Core ML package's time by operation, as Core ML's compute plan estimates it.

Apple's profiler is part of Xcode. The plan gives each operation's unit and share of the work, and
needs a Mac. Elsewhere, only the operations' precisions can be read.
"""

import statistics
from pathlib import Path
from typing import Any

from coremltools.converters.mil.mil import types

from toolkit_export.base.batches import Named
from toolkit_export.formats import Driver
from toolkit_export.formats.coreml.program import DEQUANTIZERS, computing_operations, load_program
from toolkit_export.formats.coreml.run import CoreMLRunner
from toolkit_export.formats.steps import Computing, Step, inferences

_WITH_INT8 = "conv", "conv_transpose", "linear", "add", "avg_pool", "max_pool"


def steps(path: Path, driver: Driver, case: Named, seconds: float) -> list[Step]:
    planned, ms = {}, 0.0
    if driver.execution == "native":
        runner = CoreMLRunner(path, str(driver.options["compute_units"]))
        planned = {name: (unit, share) for name, _, unit, share in runner.planned()}
        ms = statistics.median(runner.timed(case)[1][0] for _ in inferences(seconds))
    found = []
    for number, op in enumerate(computing_operations(load_program(path)[1])):
        unit, share = planned.get(op.outputs[0].name, ("", 0.0))
        step = Step(
            operator=number,
            kind=op.op_type,
            computing=_computing(op),
            ms=ms * share if planned else None,
            unit=unit,
            accelerated=unit != "CPU" or driver.accelerator == "cpu",
        )
        found.append(step)
    return found


def _computing(op: Any) -> Computing:
    """Core ML may fuse the conversions around an operation, and then computes it in int8."""
    makers = {operand.op.op_type for operand in op.get_flattened_inputs() if operand.op}
    if op.op_type in ("quantize", "dequantize"):
        return "conversion"
    if op.op_type in ("relu", "relu6") and op.x.op and _computing(op.x.op) == "int8":
        return "int8"
    if "dequantize" in makers and op.op_type in _WITH_INT8:
        return "int8"
    if not makers.isdisjoint(DEQUANTIZERS):
        return "int8 weights"
    return "float16" if op.outputs[0].dtype == types.fp16 else "float32"
