"""One SLICE for a cut along several axes. The converter writes one for each, and each is a copy."""

from collections import Counter
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils


def merge_slices(model: Any) -> None:
    graph = model.subgraphs[0]
    readers = Counter([*graph.outputs, *(index for op in graph.operators for index in op.inputs)])
    cuts: dict[int, Any] = {}  # the slices so far, by their output

    def numbers(index: int) -> Any:
        data = model.buffers[graph.tensors[index].buffer].data
        is_int32 = graph.tensors[index].type == schema.TensorType.INT32
        return np.frombuffer(bytes(data), np.int32) if is_int32 and data is not None else None

    for op in list(graph.operators):
        is_slice = flatbuffer_utils.opcode_to_name(model, op.opcodeIndex) == "SLICE"
        if not is_slice or any(numbers(index) is None for index in op.inputs[1:]):
            continue
        first = cuts.get(op.inputs[0])
        if first and readers[op.inputs[0]] == 1 and numbers(op.inputs[2]).min() >= 0:
            begin = numbers(first.inputs[1]) + numbers(op.inputs[1])
            # The tensor between the two holds the sum, since the quantizer fails on an idle one.
            between = graph.tensors[op.inputs[0]]
            between.shape, between.type = [len(begin)], schema.TensorType.INT32
            between.buffer = len(model.buffers)
            model.buffers.append(schema.BufferT(begin.view(np.uint8)))
            op.inputs = [first.inputs[0], op.inputs[0], op.inputs[2]]
            graph.operators.remove(first)
        cuts[op.outputs[0]] = op
