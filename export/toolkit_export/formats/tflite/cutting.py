"""Cuts a TFLite model short, to look at its values after any operator."""

import copy
from typing import Any

from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils


def beginning(whole: Any, last: int) -> bytes:
    """The model up to an operator. Its outputs are all that it still needs there, as float."""
    model, signature = copy.copy(whole), copy.copy(whole.signatureDefs[0])
    graph = copy.copy(whole.subgraphs[signature.subgraphIndex])
    model.signatureDefs, model.subgraphs = [signature], [*model.subgraphs]
    model.subgraphs[signature.subgraphIndex] = graph
    dequantize = schema.BuiltinOperator.DEQUANTIZE
    code = schema.OperatorCodeT(deprecatedBuiltinCode=dequantize, builtinCode=dequantize, version=2)
    model.operatorCodes = [*model.operatorCodes, code]

    needed = {*graph.outputs, *(i for op in graph.operators[last + 1 :] for i in op.inputs)}
    graph.operators, graph.tensors = graph.operators[: last + 1], [*graph.tensors]
    live, graph.outputs = {*graph.inputs}, []
    for op in [*graph.operators]:
        if live & {*op.inputs}:
            live |= {*op.outputs}
            graph.outputs += [_as_output(model, graph, i) for i in op.outputs if i in needed]
    signature.outputs = [
        schema.TensorMapT(name=graph.tensors[i].name, tensorIndex=i) for i in graph.outputs
    ]
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _as_output(model: Any, graph: Any, index: int) -> int:
    tensor = copy.copy(graph.tensors[index])
    tensor.name = f"tensor{index}".encode()
    if tensor.type != schema.TensorType.INT8:
        graph.tensors[index] = tensor
        return int(index)
    tensor.type, tensor.quantization = schema.TensorType.FLOAT32, None
    graph.tensors.append(tensor)
    code, result = len(model.operatorCodes) - 1, len(graph.tensors) - 1
    graph.operators.append(schema.OperatorT(opcodeIndex=code, inputs=[index], outputs=[result]))
    return result
