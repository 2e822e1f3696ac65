"""Puts chosen ONNX nodes in int8 with ONNX Runtime's quantizer, and leaves the others exact."""

import copy
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from onnxruntime import quantization
from onnxruntime.quantization import calibrate
from onnxruntime.quantization.quant_utils import add_quant_input_suffix

from toolkit_export.base.batches import Array
from toolkit_export.base.files import scratch_folder
from toolkit_export.graph.source import Source

# x86 processors that lack VNNI add two products of signed weights in 16 bits, which larger ones
# would overflow. Unsigned weights never do, but take over twice the time.
SAFE_WEIGHT = 64

_BIAS = 2  # its place among a node's inputs
_WITH_BIAS = {"Conv", "ConvTranspose", "Gemm"}
_WITH_BIAS |= {f"{kind}Normalization" for kind in ("Batch", "Instance", "Layer")}


class Quantizer:
    """For copies of one model, which it calibrates once."""

    def __init__(self, source: Source, model: onnx.ModelProto) -> None:
        self._source, self._model = source, model

    def quantized(self, model: onnx.ModelProto, chosen: Collection[str]) -> onnx.ModelProto:
        _separate_constants(model.graph, chosen)
        signed = self._source.largest_weight == SAFE_WEIGHT
        with scratch_folder() as folder:
            path, ranges = folder / "int8.onnx", folder / "ranges.json"
            calibrate.save_tensors_data(self._ranges, ranges)
            quantization.quantize_static(
                model,
                path,
                None,
                nodes_to_exclude=[n.name for n in model.graph.node if n.name not in chosen],
                per_channel=True,
                reduce_range=signed,
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
                calibration_cache_path=ranges,
            )
            result = onnx.load(path)
        _bypass_rounding(result.graph, model.graph, chosen)
        _shield_float_layers(result.graph, chosen)
        if not signed:
            _make_weights_unsigned(result)
        return result

    @cached_property
    def _ranges(self) -> Any:
        with scratch_folder() as folder:
            onnx.save(self._model, path := folder / "float.onnx")
            observer = calibrate.create_calibrator(path, None, str(folder / "observed.onnx"))
            observer.collect_data(_Calibration(self._source))
            ranges = observer.compute_data()
        for seen in ranges.values():
            ends = self._source.range_of(seen.lowest.item(), seen.highest.item())
            seen.lowest, seen.highest = (np.full_like(seen.lowest, end) for end in ends)
        return ranges


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, source: Source) -> None:
        self.feeds = iter(source.calibration_feeds())

    def get_next(self) -> dict[str, Array] | None:
        return next(self.feeds, None)


def _separate_constants(graph: onnx.GraphProto, chosen: Collection[str]) -> None:
    """The exporter stores equal constants once, and the quantizer rounds one for all readers.

    It does copy a shared bias, but to names that may be taken: the third of val_11 is val_113.
    """
    rounding = (node for node in graph.node if node.name in chosen and node.op_type != "Clip")
    read = {name for node in rounding for name in node.input}
    shared = {t.name: t for t in graph.initializer if t.name in read and t.data_type == t.FLOAT}
    copies = {}
    for node in graph.node:
        for index, name in enumerate(node.input):
            if name in shared and node.name not in chosen:
                node.input[index] = f"{name}.exact"
            elif name in shared and index == _BIAS and node.op_type in _WITH_BIAS:
                node.input[index] = f"{node.name}.bias"
            if node.input[index] != name:
                copies[node.input[index]] = shared[name]
    for name, tensor in copies.items():
        graph.initializer.append(copy.deepcopy(tensor))
        graph.initializer[-1].name = name


def _bypass_rounding(
    graph: onnx.GraphProto, original: onnx.GraphProto, chosen: Collection[str]
) -> None:
    """The quantizer rounds what enters a chosen node for all its readers, and even as an output."""
    floats = {node.name: node for node in original.node if node.name not in chosen}
    exact = {name for node in floats.values() for name in node.output}
    exact |= {value.name for value in original.input}
    written = {name for node in graph.node for name in node.output}
    renamed: dict[str, str] = {}
    for name in (value.name for value in graph.output):
        if name in exact and add_quant_input_suffix(name) in written:
            renamed |= {name: f"{name}.rounded", add_quant_input_suffix(name): name}
    for node in graph.node:
        for names in node.input, node.output:
            names[:] = [renamed.get(name, name) for name in names]
        for index, name in enumerate(floats[node.name].input if node.name in floats else ()):
            if name in exact:
                node.input[index] = name


def _shield_float_layers(graph: onnx.GraphProto, chosen: Collection[str]) -> None:
    """On loading, ONNX Runtime rounds the weights of a float layer that lies between two in int8.

    Its WeightBiasQuantization pass does not see through a Sum, and a sum of one term is that term.
    """
    dequantized = {node.output[0] for node in graph.node if node.op_type == "DequantizeLinear"}
    rounded = {node.input[0] for node in graph.node if node.op_type == "QuantizeLinear"}
    for index, node in reversed([*enumerate(graph.node)]):
        if node.name in chosen or node.output[0] not in rounded:
            continue
        if node.op_type in ("Relu", "Clip"):
            rounded.add(node.input[0])
        elif node.op_type in ("Conv", "ConvTranspose", "Gemm") and node.input[0] in dequantized:
            shield = onnx.helper.make_node("Sum", node.input[:1], [f"{node.name}.input"])
            node.input[0] = shield.output[0]
            graph.node.insert(index, shield)


def _make_weights_unsigned(model: onnx.ModelProto) -> None:
    """By moving them up by 128, since the quantizer's unsigned grid is not the one of training."""
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            moved = onnx.numpy_helper.to_array(tensor).astype(np.int16) + 128
            tensor.CopyFrom(onnx.numpy_helper.from_array(moved.astype(np.uint8), tensor.name))
