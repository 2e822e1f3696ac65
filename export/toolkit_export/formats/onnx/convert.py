"""ONNX, through PyTorch's exporter and ONNX Runtime's quantizer."""

import ast
import copy
import math
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx_ir.passes.common import NameFixPass
from onnxruntime.transformers import float16
from onnxruntime.transformers.onnx_model import OnnxModel

from toolkit_export.contract import Precision
from toolkit_export.formats.layers import MultiplyAdds, Operation, Product, layers_among
from toolkit_export.formats.onnx.origins import node_places
from toolkit_export.formats.onnx.quantizer import SAFE_WEIGHT, Quantizer
from toolkit_export.formats.onnx.rewrites import RULES
from toolkit_export.formats.onnx.weights import LEVELS, store_in_8_bits
from toolkit_export.formats.saved import Port, Saved
from toolkit_export.graph.exported import rewritten
from toolkit_export.graph.modules import Chain, chain_of
from toolkit_export.graph.plan import Level, Plan, Scheme
from toolkit_export.graph.source import Metadata, Source

OPSET = 18
IR_VERSION = 8  # the one that came with this op set; runtimes refuse any newer than their own

_ROUNDED = Level.INT8, Level.WEIGHTS


class Converter:
    scheme = Scheme("result", weights_alone=True, largest_weight=SAFE_WEIGHT)

    def __init__(self, source: Source) -> None:
        program = torch.onnx.export(
            rewritten(source.program, RULES),
            source.examples(),
            input_names=source.contract.input_names,
            output_names=source.contract.output_names,
            opset_version=OPSET,
        )
        assert program
        # The exporter names values after their operations, so one may be called like a tensor of
        # the contract, such as `mean`.
        NameFixPass()(program.model)
        self._source, self._float = source, program.model_proto
        self._trunk = _trunk_nodes(self._float, source)
        self._quantizer = Quantizer(source, self._float)

    def write(self, precision: Precision, plan: Plan, path: Path, metadata: Metadata) -> Saved:
        model = copy.deepcopy(self._float)
        if precision == "float16":
            model = _in_half_precision(model, self._trunk)
        elif precision == "int8":
            levels = {name: plan.level([its]) for name, its in self._trunk.items()}
            chosen, stored = ({n for n in levels if levels[n] == its} for its in _ROUNDED)
            model = self._quantizer.quantized(model, chosen)
            store_in_8_bits(model.graph, stored, self._source.largest_weight)
        _strip_provenance(model)
        model.ir_version = IR_VERSION
        model.doc_string = self._source.contract.description
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, path)
        return replace(inspect(path), places=node_places(model, self._float, self._source))


def _in_half_precision(model: onnx.ModelProto, trunk: Container[str]) -> Any:
    tail = [node.name for node in model.graph.node if node.name not in trunk]
    model = float16.convert_float_to_float16(model, keep_io_types=True, node_block_list=tail)
    # That converter appends its casts, and wraps each float32 node in a lossy pair of them.
    graph = OnnxModel(model)
    graph.remove_cascaded_cast_nodes()
    graph.remove_useless_cast_nodes()
    graph.topological_sort()
    return graph.model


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
    rounded = types & {"int8", "uint8"}
    return Saved(
        inputs=_ports(model.graph.input),
        outputs=_ports(model.graph.output),
        metadata={entry.key: entry.value for entry in model.metadata_props},
        precision="int8" if rounded else "float16" if "float16" in types else "float32",
        layers=layers_among(_operations(model.graph)),
        multiply_adds=MultiplyAdds.among(_products(model)),
        requires=f"ONNX op set {OPSET}",
        problems=problems,
    )


def _operations(graph: onnx.GraphProto) -> Iterator[Operation]:
    constants = {t.name: (math.prod(t.dims), _dtype(t.data_type)) for t in graph.initializer}
    for node in graph.node:
        if node.output[0] + LEVELS in constants:
            constants[node.output[0]] = constants[node.output[0] + LEVELS]
        elif node.op_type not in ("Cast", "QuantizeLinear", "DequantizeLinear"):
            yield node.op_type, [constants[name] for name in node.input if name in constants]
        elif node.input[0] in constants:
            constants[node.output[0]] = constants[node.input[0]]


def _products(model: onnx.ModelProto) -> Iterator[Product]:
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    values = _ports(v for v in (*graph.input, *graph.value_info, *graph.output) if _is_tensor(v))
    shapes = {name: port.shape for name, port in values.items()}
    shapes |= {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
    int8 = {node.output[0] for node in graph.node if node.op_type == "DequantizeLinear"}
    stored = {tensor.name for tensor in graph.initializer}
    int8_weights = {node.output[0] for node in graph.node if stored & {*node.input[:1]}} & int8
    int8_weights |= {name.removesuffix(LEVELS) for name in stored if name.endswith(LEVELS)}
    for node in graph.node:
        if node.op_type in ("Conv", "ConvTranspose", "Gemm", "MatMul"):
            x, weights, result = (shapes.get(n, (0,)) for n in (*node.input[:2], node.output[0]))
            count = {
                "Conv": math.prod(result) * math.prod(weights[1:]),
                "ConvTranspose": math.prod(x) * math.prod(weights[1:]),
                "Gemm": math.prod(x) * result[-1],
                "MatMul": math.prod(result) * x[-1],
            }[node.op_type]
            both = int8 >= {*node.input[:2]}
            yield count, both or node.input[1] in int8_weights, both


def _is_tensor(value: onnx.ValueInfoProto) -> bool:
    return bool(value.type.tensor_type.elem_type)


def _trunk_nodes(model: onnx.ModelProto, source: Source) -> dict[str, Chain]:
    """By name. A node's scopes end with its own name."""
    trunk = ".".join(source.trunk_scope)
    return {
        node.name: chain_of(scopes[:-1])
        for node in model.graph.node
        for entry in node.metadata_props
        if entry.key == "pkg.torch.onnx.name_scopes"
        and trunk in (scopes := ast.literal_eval(entry.value))
    }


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
