"""A TFLite model's operators, with the constants that each reads and the work that each does."""

import math
from collections.abc import Iterator
from typing import Any

from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from toolkit_export.formats.layers import Operation, Product

PRODUCTS = "CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL"


def operator_code(model: Any, builtin: int) -> int:
    """The model's number for a kind of operator, which is added if it is new."""
    codes = [code.builtinCode for code in model.operatorCodes]
    if builtin not in codes:
        model.operatorCodes.append(schema.OperatorCodeT(builtin, builtinCode=builtin))
    return [*codes, builtin].index(builtin)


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


def products_of(model: Any) -> Iterator[Product]:
    """An operator that reads 8-bit weights directly rounds a float input to 8 bits itself."""
    for graph in model.subgraphs:
        int8 = {index for index, t in enumerate(graph.tensors) if t.type == schema.TensorType.INT8}
        widened = set()
        for op in graph.operators:
            kind = flatbuffer_utils.opcode_to_name(model, op.opcodeIndex)
            if kind == "DEQUANTIZE" and op.inputs[0] in int8:
                if model.buffers[graph.tensors[op.inputs[0]].buffer].data is not None:
                    widened.add(op.outputs[0])
            elif kind in (*PRODUCTS, "CONV_3D"):
                weights = op.inputs[1]
                count = _multiply_adds(kind, op, graph.tensors)
                yield count, weights in int8 or weights in widened, weights in int8


def _multiply_adds(kind: str, op: Any, tensors: Any) -> int:
    def size(index: int, axes: slice = slice(None)) -> int:
        return math.prod(map(int, tensors[index].shape[axes]))

    x, weights, result = op.inputs[0], op.inputs[1], op.outputs[0]
    if kind == "TRANSPOSE_CONV":
        return size(op.inputs[2]) * size(weights, slice(-1))
    if kind == "BATCH_MATMUL":
        return size(result) * int(tensors[x].shape[-2 if op.builtinOptions.adjX else -1])
    channels_last = kind in ("DEPTHWISE_CONV_2D", "CONV_3D")
    return size(result) * size(weights, slice(-1) if channels_last else slice(1, None))
