"""An ONNX file with every float16 tensor really rounded to half precision.

On a processor without half-precision kernels, ONNX Runtime computes such a file in float32 from end
to end, which hides an overflow. Here each operation computes in float32 and its result is rounded.
Sums inside an operation are not.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from toolkit_export.formats.onnx.run import OnnxRunner


class HalfPrecisionOnnxRunner(OnnxRunner):
    arithmetic = "float16"

    def _model(self, path: Path) -> bytes:
        model = onnx.shape_inference.infer_shapes(onnx.load(path))
        graph = model.graph
        half = {
            value.name
            for value in graph.value_info
            if value.type.tensor_type.elem_type == TensorProto.FLOAT16
        }
        del graph.value_info[:]
        for tensor in graph.initializer:
            _widen(tensor)
        nodes = [step for node in graph.node for step in _rounded(node, half)]
        graph.ClearField("node")
        graph.node.extend(nodes)
        return bytes(model.SerializeToString())


def _widen(tensor: TensorProto) -> None:
    if tensor.data_type == TensorProto.FLOAT16:
        values = numpy_helper.to_array(tensor).astype(np.float32)
        tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))


def _rounded(node: onnx.NodeProto, half: set[str]) -> list[onnx.NodeProto]:
    """The node in float32, then a round trip through float16 for each result declared so."""
    for attribute in node.attribute:
        if attribute.HasField("t"):
            _widen(attribute.t)
        elif (node.op_type, attribute.name, attribute.i) == ("Cast", "to", TensorProto.FLOAT16):
            attribute.i = TensorProto.FLOAT
    steps = [node]
    for index, name in enumerate(node.output):
        if name in half:
            exact, narrow = f"{name}:exact", f"{name}:half"
            node.output[index] = exact
            steps.append(helper.make_node("Cast", [exact], [narrow], to=TensorProto.FLOAT16))
            steps.append(helper.make_node("Cast", [narrow], [name], to=TensorProto.FLOAT))
    return steps
