"""A TFLite model's operations, with the constants that each reads."""

import math
from collections.abc import Iterator
from typing import Any

from ai_edge_litert.tools import flatbuffer_utils

from export.bundle.layers import Operation


def operations_of(model: Any) -> Iterator[Operation]:
    for graph in model.subgraphs:
        constants = {
            index: (math.prod(map(int, t.shape)), flatbuffer_utils.type_to_name(t.type).lower())
            for index, t in enumerate(graph.tensors)
            if t.shape is not None and model.buffers[t.buffer].data is not None
        }
        for op in graph.operators:
            kind = flatbuffer_utils.opcode_to_name(model, op.opcodeIndex)
            read = [constants[index] for index in op.inputs if index in constants]
            if kind == "DEQUANTIZE" and read:
                constants[op.outputs[0]] = read[0]
            else:
                yield kind, read
