"""ONNX, through PyTorch's exporter and ONNX Runtime's quantizer."""

import ast
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx_ir.passes.common import NameFixPass
from onnxruntime import quantization
from onnxruntime.transformers import float16
from onnxruntime.transformers.onnx_model import OnnxModel

from export.bundle.layers import Operation, layers_among
from export.contract import Array, Precision
from export.convert.saved import Port, Saved
from export.convert.source import Source

OPSET = 18
IR_VERSION = 8  # the one that came with this op set; runtimes refuse any newer than their own


def convert(source: Source, precision: Precision, path: Path) -> None:
    program = torch.onnx.export(
        source.in_contract_order(),
        source.examples(),
        input_names=source.contract.input_names,
        output_names=source.contract.output_names,
        opset_version=OPSET,
    )
    assert program
    # The exporter names values after their operations, so one may be called like a tensor of the
    # contract, such as `mean`.
    NameFixPass()(program.model)
    model = program.model_proto
    trunk = _trunk_nodes(model, source)
    if precision == "float16":
        tail = [node.name for node in model.graph.node if node.name not in trunk]
        model = float16.convert_float_to_float16(model, keep_io_types=True, node_block_list=tail)
        # That converter appends its casts, and wraps each float32 node in a lossy pair of them.
        graph = OnnxModel(model)
        graph.remove_cascaded_cast_nodes()
        graph.remove_useless_cast_nodes()
        graph.topological_sort()
        model = graph.model
    elif precision == "int8":
        quantization.quantize_static(
            model,
            path,
            _Calibration(source),
            nodes_to_quantize=trunk,
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
        model = onnx.load(path)
        _make_weights_unsigned(model)
    _strip_provenance(model)
    model.ir_version = IR_VERSION
    model.doc_string = source.contract.description
    onnx.helper.set_model_props(model, source.metadata)
    onnx.save(model, path)


def inspect(path: Path) -> Saved:
    model = onnx.load(path)
    problems = [
        f"it uses op set {entry.domain or 'ai.onnx'} {entry.version}"
        for entry in model.opset_import
        if entry.domain or entry.version > OPSET
    ]
    if model.ir_version > IR_VERSION:
        problems.append(f"its IR version is {model.ir_version}, above {IR_VERSION}")
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        problems.append(f"ONNX's checker refuses it ({error})")
    types = {_dtype(weights.data_type) for weights in model.graph.initializer}
    return Saved(
        inputs=_ports(model.graph.input),
        outputs=_ports(model.graph.output),
        metadata={entry.key: entry.value for entry in model.metadata_props},
        precision="int8" if "uint8" in types else "float16" if "float16" in types else "float32",
        layers=layers_among(_operations(model.graph)),
        requires=f"ONNX op set {OPSET}",
        problems=problems,
    )


def _operations(graph: onnx.GraphProto) -> Iterator[Operation]:
    constants = {t.name: (math.prod(t.dims), _dtype(t.data_type)) for t in graph.initializer}
    for node in graph.node:
        if node.op_type not in ("Cast", "QuantizeLinear", "DequantizeLinear"):
            yield node.op_type, [constants[name] for name in node.input if name in constants]
        elif node.input[0] in constants:
            constants[node.output[0]] = constants[node.input[0]]


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, source: Source) -> None:
        self.feeds = iter(source.calibration_feeds())

    def get_next(self) -> dict[str, Array] | None:
        return next(self.feeds, None)


def _trunk_nodes(model: onnx.ModelProto, source: Source) -> list[str]:
    trunk = ".".join(source.trunk_scope)
    return [
        node.name
        for node in model.graph.node
        for entry in node.metadata_props
        if entry.key == "pkg.torch.onnx.name_scopes" and trunk in ast.literal_eval(entry.value)
    ]


def _make_weights_unsigned(model: onnx.ModelProto) -> None:
    """Signed weights saturate on x86 processors that lack VNNI.

    The quantizer's own unsigned grid is not the one that tuning prepared the weights for, so the
    signed weights and their zero points are moved up by 128 instead.
    """
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            moved = onnx.numpy_helper.to_array(tensor).astype(np.int16) + 128
            tensor.CopyFrom(onnx.numpy_helper.from_array(moved.astype(np.uint8), tensor.name))


def _strip_provenance(model: onnx.ModelProto) -> None:
    """The exporter records stack traces, and with them the paths of this computer's files."""
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
        part.ClearField("doc_string")
    del graph.value_info[:]


def _dtype(code: int) -> str:
    return str(onnx.helper.tensor_dtype_to_np_dtype(code))


def _ports(values: Iterable[onnx.ValueInfoProto]) -> dict[str, Port]:
    types = {value.name: value.type.tensor_type for value in values}
    return {
        name: Port(_dtype(kind.elem_type), tuple(d.dim_value for d in kind.shape.dim))
        for name, kind in types.items()
    }
