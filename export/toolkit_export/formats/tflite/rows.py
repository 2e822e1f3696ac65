"""Gives a dynamic-range linear layer one scale for each row of weights, on every runtime.

TensorFlow Lite 2.14 loads such a layer with per-channel scales, and answers with its bias alone.
So the rows are made equally large, for one scale to suit them all, and a MUL restores them.
"""

import copy
import re
from collections import Counter
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from toolkit_export.formats.tflite.layers import operator_code

_SMALLEST = 2**-6  # of the largest row's size, so that results still fit half precision


def even_out_rows(model: Any, scope: str) -> None:
    """For the linear layers whose result's name matches, unless they share a constant."""
    readers = Counter(
        graph.tensors[index].buffer
        for graph in model.subgraphs
        for op in graph.operators
        for index in op.inputs
        if index >= 0
    )
    for graph in model.subgraphs:
        for position, op in reversed([*enumerate(graph.operators)]):
            kind = flatbuffer_utils.opcode_to_name(model, op.opcodeIndex)
            name = graph.tensors[op.outputs[0]].name.decode()
            if kind != "FULLY_CONNECTED" or not re.match(scope, name):
                continue
            buffers = [graph.tensors[index].buffer for index in op.inputs[1:] if index >= 0]
            if all(readers[b] == 1 and model.buffers[b].data is not None for b in buffers):
                rows = int(graph.tensors[op.inputs[1]].shape[0])
                sizes = _divide([model.buffers[b] for b in buffers], rows)
                graph.operators.insert(position + 1, _restoring(model, graph, op, sizes))


def _divide(buffers: list[Any], rows: int) -> Any:
    """Divide the weights and the bias by each row's relative size, and return those sizes."""
    arrays = [np.frombuffer(bytes(b.data), np.float32).reshape(rows, -1) for b in buffers]
    largest = np.abs(arrays[0]).max(axis=1, keepdims=True)
    sizes = np.maximum(largest / (largest.max() or 1), _SMALLEST, dtype=np.float32)
    for buffer, values in zip(buffers, arrays, strict=True):
        buffer.data = (values / sizes).ravel().view(np.uint8)
    return sizes.ravel()


def _restoring(model: Any, graph: Any, linear: Any, sizes: Any) -> Any:
    """A MUL that takes over the layer's result and its activation."""
    (result,), first = linear.outputs, len(graph.tensors)
    evened = copy.copy(graph.tensors[result])
    evened.name += b" evened"
    factors = schema.TensorT(
        shape=[len(sizes)], buffer=len(model.buffers), name=evened.name + b" by", hasRank=True
    )
    graph.tensors += [evened, factors]
    model.buffers.append(schema.BufferT(data=sizes.view(np.uint8)))
    options = schema.MulOptionsT(linear.builtinOptions.fusedActivationFunction)
    linear.builtinOptions.fusedActivationFunction = schema.ActivationFunctionType.NONE
    linear.builtinOptions.asymmetricQuantizeInputs = True
    linear.outputs = [first]
    return schema.OperatorT(
        opcodeIndex=operator_code(model, schema.BuiltinOperator.MUL),
        inputs=[first, first + 1],
        outputs=[result],
        builtinOptionsType=schema.BuiltinOptions.MulOptions,
        builtinOptions=options,
    )
