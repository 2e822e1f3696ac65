"""Stores a float layer's weights in 8 bits.

ONNX Runtime folds a Cast and a Mul as it loads, so the layer is as fast as in float32. It would
run a DequantizeLinear with every picture.
"""

from collections.abc import Container

import numpy as np
import onnx
from onnx import helper, numpy_helper

LEVELS = ".levels"  # ends the name of such weights, as they are stored


def store_in_8_bits(graph: onnx.GraphProto, layers: Container[str], largest: int) -> None:
    constants = {tensor.name: tensor for tensor in graph.initializer}
    replaced = set()
    for index, node in reversed([*enumerate(graph.node)]):
        axis = _channel_axis(node)
        if node.name not in layers or axis is None or node.input[1] not in constants:
            continue
        weights, name = numpy_helper.to_array(constants[node.input[1]]), f"{node.name}.weights"
        others = tuple(each for each in range(weights.ndim) if each != axis % weights.ndim)
        steps = np.maximum(np.abs(weights).max(others, keepdims=True), 1e-30) / largest
        stored = {LEVELS: np.rint(weights / steps).astype(np.int8), ".steps": steps}
        graph.initializer.extend(numpy_helper.from_array(v, name + k) for k, v in stored.items())
        cast = helper.make_node(
            "Cast", [name + LEVELS], [f"{name}.cast"], to=onnx.TensorProto.FLOAT
        )
        replaced.add(node.input[1])
        node.input[1] = name
        graph.node.insert(index, helper.make_node("Mul", [*cast.output, f"{name}.steps"], [name]))
        graph.node.insert(index, cast)
    read = {name for node in graph.node for name in node.input} | {y.name for y in graph.output}
    for name in replaced - read:
        graph.initializer.remove(constants[name])


def _channel_axis(node: onnx.NodeProto) -> int | None:
    """Of the weights, which are its second input."""
    if node.op_type == "Gemm":
        return 0 if any(each.name == "transB" and each.i for each in node.attribute) else 1
    return {"Conv": 0, "ConvTranspose": 1, "MatMul": -1}.get(node.op_type)
