"""A TFLite file's time by operator.

LiteRT numbers the operators that it runs itself. XNNPACK, its CPU accelerator, names only kernels,
and fuses some operators and splits others. So the two sequences are aligned, as in a diff.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from toolkit_export.base.batches import Named
from toolkit_export.formats import Driver
from toolkit_export.formats.steps import Computing, Step, typical_ms
from toolkit_export.formats.tflite.layers import PRODUCTS
from toolkit_export.formats.tflite.profiler import Event, events

_CONVERSIONS = "QUANTIZE", "DEQUANTIZE"
# The operators that a kernel may compute, unless it is called like them.
_KERNELS = {
    "Convolution": ("CONV_2D", "DEPTHWISE_CONV_2D"),
    "Deconvolution": ("TRANSPOSE_CONV",),
    "Fully Connected": ("FULLY_CONNECTED", "CONV_2D", "BATCH_MATMUL"),
    "Dynamic Fully Connected": ("FULLY_CONNECTED", "BATCH_MATMUL"),
    "Batch Matrix Multiply": ("BATCH_MATMUL",),
    "Average Pooling": ("AVERAGE_POOL_2D",),
    "Max Pooling": ("MAX_POOL_2D",),
    "Clamp": ("MAXIMUM", "MINIMUM", "RELU", "RELU6", "RELU_N1_TO_1"),
    "Constant Pad": ("PAD",),
    "Convert": (*_CONVERSIONS, "CAST"),
    "Copy": ("CONCATENATION", "SPLIT", "RESHAPE"),
    "Static Reshape": ("RESHAPE", "EXPAND_DIMS"),
    "Slice": ("SLICE", "STRIDED_SLICE"),
    "Multiply": ("MUL",),
    "Subtract": ("SUB",),
    "Divide": ("DIV",),
    "Sigmoid": ("LOGISTIC",),
    "Cosine": ("COS",),
    "Sine": ("SIN",),
    "Negate": ("NEG",),
    "Square": ("SQUARE", "MUL"),
    "Square Root": ("SQRT",),
    "Reciprocal Square Root": ("RSQRT",),
    "HardSwish": ("HARD_SWISH",),
}


def steps(path: Path, driver: Driver, case: Named, seconds: float) -> list[Step]:
    runs = events(path, case, int(driver.options["threads"]), seconds)
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(path.read_bytes()))
    graph, seen = model.subgraphs[0], runs[0]
    kinds = [flatbuffer_utils.opcode_to_name(model, op.opcodeIndex) for op in graph.operators]
    order = _running_order(graph, {event.operator for event in seen})
    # Stored weights are widened once, as the file loads.
    stored = {i for i, t in enumerate(graph.tensors) if model.buffers[t.buffer].data is not None}
    order = [
        n for n in order if kinds[n] != "DEQUANTIZE" or graph.operators[n].inputs[0] not in stored
    ]
    times = typical_ms([[event.microseconds for event in run] for run in runs])
    return [
        Step(
            operator=number,
            kind=kinds[number],
            computing=_computing(kinds[number], graph.operators[number], graph.tensors),
            ms=ms,
            unit="XNNPACK" if event.operator is None else "LiteRT's own kernels",
            accelerated=event.operator is None,
        )
        for event, ms, number in zip(seen, times, _aligned(seen, order, kinds), strict=True)
    ]


def _running_order(graph: Any, left_out: Collection[int | None]) -> list[int]:
    """The accelerator and LiteRT take turns, and each runs all of its operators that are ready."""
    waiting, order = dict(enumerate(graph.operators)), []
    pending = {index for op in graph.operators for index in op.outputs}
    while waiting:
        turn = next(iter(waiting)) in left_out
        for number, op in [*waiting.items()]:
            if (number in left_out) == turn and pending.isdisjoint(op.inputs):
                pending.difference_update(waiting.pop(number).outputs)
                order.append(number)
    return order


def _aligned(seen: Sequence[Event], order: Sequence[int], kinds: Sequence[str]) -> list[int]:
    """Each event's operator. A kernel that XNNPACK added serves the next, or clamps the last."""
    numbers, names = np.array(order), np.array([kinds[number] for number in order])
    worth = np.where(np.isin(names, PRODUCTS), 100, 10)  # a product is never fused away
    best = np.zeros((len(seen) + 1, len(order) + 1), np.int32)  # of the first events and operators
    for row, event in enumerate(seen):
        kernel = event.name.partition(" (")[0]
        if event.operator is None:
            fits = np.isin(names, _KERNELS.get(kernel, [kernel.upper().replace(" ", "_")]))
            gain = np.where(fits, worth, 1)
        else:
            gain = np.where(numbers == event.operator, 1000, 0)
        best[row + 1, 1:] = np.maximum.accumulate(np.maximum(best[row, 1:], best[row, :-1] + gain))
    found, column, following = [], len(order), order[-1]
    for row in range(len(seen), 0, -1):
        column = int(np.searchsorted(best[row], best[row, column]))
        if best[row, column] > best[row - 1, column]:
            column -= 1
            following = order[column]
        own = seen[row - 1].operator
        found.append(following if own is None else own)
    found.reverse()
    for row, event in enumerate(seen[1:], 1):
        if event.name.startswith("Clamp") and kinds[found[row]] not in _KERNELS["Clamp"]:
            found[row] = found[row - 1]
    return found


def _computing(kind: str, op: Any, tensors: Any) -> Computing:
    reads = any(tensors[i].type == schema.TensorType.INT8 for i in op.inputs if i >= 0)
    writes = tensors[op.outputs[0]].type == schema.TensorType.INT8
    if reads and writes:
        return "int8"
    if kind in _CONVERSIONS:
        return "conversion"
    return "int8 weights" if reads else "float32"
