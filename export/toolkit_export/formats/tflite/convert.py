"""TFLite, through litert-torch and ai-edge-quantizer."""

import copy
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import litert_torch
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils
from ai_edge_quantizer import algorithm_manager, calibrator, qtyping, quantizer, recipe_manager
from ai_edge_quantizer.utils import qsv_utils

from toolkit_export.base.places import Places
from toolkit_export.contract import Precision
from toolkit_export.formats.layers import MultiplyAdds, layers_among
from toolkit_export.formats.saved import Port, Saved
from toolkit_export.formats.tflite.biases import make_room_for_biases
from toolkit_export.formats.tflite.layers import operations_of, operator_code, products_of
from toolkit_export.formats.tflite.origins import Origins, marked
from toolkit_export.formats.tflite.packing import pack
from toolkit_export.formats.tflite.rewrites import RULES
from toolkit_export.formats.tflite.rows import even_out_rows
from toolkit_export.formats.tflite.slices import merge_slices
from toolkit_export.formats.tflite.versions import NEWEST_VERSIONS, OLDEST_RUNTIME
from toolkit_export.graph.exported import rewritten
from toolkit_export.graph.plan import PLAIN, Level, Plan, Scheme
from toolkit_export.graph.source import Metadata, Source

_SIGNATURE = "serving_default"
_OPS, _NAMES = qtyping.TFLOperationName, algorithm_manager.AlgorithmName
_NEVER_IN_INT8 = (
    _OPS.HARD_SWISH,  # XNNPACK has no int8 kernel, and LiteRT's doubles MobileNetV3's time on x86
    _OPS.DIV,  # its int8 kernel ends the run with an error when a divisor is rounded to 0
)


class Converter:
    scheme = Scheme("result", dynamic=True)

    def __init__(self, source: Source) -> None:
        self._source = source
        module = marked(rewritten(source.program, RULES), source)
        converted = litert_torch.convert(module, source.examples())
        # Its `export` writes in native code, which ends the process without a word on a full disk.
        model = _read(converted.model_content())
        merge_slices(model)
        self._origins = Origins(model, source)
        _name_signature(model, source)
        self._float = bytes(flatbuffer_utils.convert_object_to_bytearray(model))

    def write(self, precision: Precision, plan: Plan, path: Path, metadata: Metadata) -> Saved:
        if precision == "int8":
            model = _read(self._in_int8(plan))
        else:
            model = _read(self._in_half_precision() if precision == "float16" else self._float)
        places = self._origins.places(model)
        _separate_outputs(model)
        _embed(model, metadata)
        path.write_bytes(pack(model))
        return inspect(path, places)

    def _in_half_precision(self) -> bytes:
        recipe, trunk = recipe_manager.RecipeManager(), self._origins.scope(PLAIN, *Level)
        casting = _NAMES.FLOAT_CASTING
        recipe.add_weight_only_config(trunk, _OPS.ALL_SUPPORTED, 16, algorithm_key=casting)
        return _quantized(self._float, recipe, None)

    def _in_int8(self, plan: Plan) -> bytes:
        static, dynamic = (self._origins.scope(plan, its) for its in (Level.INT8, Level.WEIGHTS))
        model = _read(self._float)
        make_room_for_biases(model, self._ranges)
        even_out_rows(model, dynamic)
        recipe = recipe_manager.RecipeManager()
        recipe.add_static_config(static, _OPS.ALL_SUPPORTED, 8, 8)
        recipe.add_dynamic_config(dynamic, _OPS.CONV_2D, 8)
        recipe.add_dynamic_config(
            dynamic, _OPS.FULLY_CONNECTED, 8, qtyping.QuantGranularity.TENSORWISE
        )
        for operation in _NEVER_IN_INT8:
            recipe.add_quantization_config(".*", operation, algorithm_key=_NAMES.NO_QUANTIZE)
        content = flatbuffer_utils.convert_object_to_bytearray(model)
        return _quantized(content, recipe, copy.deepcopy(self._ranges))  # it writes into them

    @cached_property
    def _ranges(self) -> Any:
        recipe = recipe_manager.RecipeManager()
        recipe.add_static_config(self._origins.scope(PLAIN, *Level), _OPS.ALL_SUPPORTED, 8, 8)
        # The default calibration averages each picture's range, and so clips dark and light ones.
        observer = calibrator.Calibrator(
            self._float, num_threads=1, qsv_update_func=qsv_utils.min_max_update
        )
        observer.calibrate({_SIGNATURE: self._source.calibration_feeds()}, recipe)
        ranges = observer.get_model_qsvs()
        for seen in ranges.values():
            if seen.get("min") is not None and seen["min"].size == 1:
                ends = self._source.range_of(seen["min"].item(), seen["max"].item())
                seen["min"], seen["max"] = (np.full_like(seen["min"], end) for end in ends)
        return ranges


def inspect(path: Path, places: Places | None = None) -> Saved:
    model, places = _read(path.read_bytes()), places or {}
    signature = model.signatureDefs[0]
    tensors = model.subgraphs[signature.subgraphIndex].tensors

    def dtype(tensor: Any) -> str:
        return str(flatbuffer_utils.type_to_name(tensor.type)).lower()

    def ports(entries: Any) -> dict[str, Port]:
        found = {entry.name.decode(): tensors[entry.tensorIndex] for entry in entries}
        return {name: Port(dtype(t), tuple(map(int, t.shape))) for name, t in found.items()}

    types = {dtype(tensor) for tensor in tensors}
    return Saved(
        inputs=ports(signature.inputs),
        outputs=ports(signature.outputs),
        metadata={
            entry.name.decode(): bytes(model.buffers[entry.buffer].data).decode(errors="replace")
            for entry in model.metadata or []
        },
        precision="int8" if "int8" in types else "float16" if "float16" in types else "float32",
        layers=layers_among(operations_of(model)),
        multiply_adds=MultiplyAdds.among(products_of(model)),
        requires=OLDEST_RUNTIME,
        problems=[*_too_new(model, places)],
        places=places,
    )


def _too_new(model: Any, places: Places) -> Iterator[str]:
    operators = model.subgraphs[model.signatureDefs[0].subgraphIndex].operators
    for index, code in enumerate(model.operatorCodes):
        name = flatbuffer_utils.opcode_to_name(model, index)
        if code.version > NEWEST_VERSIONS.get(name, 0):
            own = (its for n, its in places.items() if operators[n].opcodeIndex == index)
            users = dict.fromkeys(map(str, own))
            needed = f", needed in {', '.join(users)}" if users else ""
            yield f"{OLDEST_RUNTIME} has no {name} of version {code.version}{needed}"


def _name_signature(model: Any, source: Source) -> None:
    """The converter calls the inputs args_0, args_1 and so on, and the outputs output_0 onwards."""
    signature, contract = model.signatureDefs[0], source.contract
    for entries, names in (
        (signature.inputs, contract.input_names),
        (signature.outputs, contract.output_names),
    ):
        for entry in entries:
            entry.name = names[int(entry.name.rpartition(b"_")[2])].encode()


def _separate_outputs(model: Any) -> None:
    """`CompiledModel` loses an output whose tensor has another name too, so that one is copied."""
    signature, reshape = model.signatureDefs[0], schema.BuiltinOperator.RESHAPE
    graph = model.subgraphs[signature.subgraphIndex]
    named = {entry.tensorIndex for entry in signature.inputs}
    for entry in signature.outputs:
        if entry.tensorIndex in named:
            tensor, result = copy.copy(graph.tensors[entry.tensorIndex]), len(graph.tensors)
            shape = schema.TensorT([len(tensor.shape)], schema.TensorType.INT32, len(model.buffers))
            model.buffers.append(schema.BufferT(np.array(tensor.shape, np.int32).view(np.uint8)))
            graph.tensors += [tensor, shape]
            code = operator_code(model, reshape)
            graph.operators.append(
                schema.OperatorT(code, [entry.tensorIndex, result + 1], [result])
            )
            entry.tensorIndex = result
            graph.outputs = [each.tensorIndex for each in signature.outputs]
        named.add(entry.tensorIndex)


def _quantized(content: bytes, recipe: Any, ranges: Any) -> bytes:
    ready = quantizer.Quantizer(bytearray(content), recipe.get_quantization_recipe())
    return bytes(ready.quantize(ranges, enable_progress_report=False).quantized_model)


def _read(content: bytes) -> Any:
    return flatbuffer_utils.read_model_from_bytearray(bytearray(content))


def _embed(model: Any, metadata: Metadata) -> None:
    model.metadata = list(model.metadata or [])
    for key, value in metadata.items():
        model.metadata.append(schema.MetadataT(name=key.encode(), buffer=len(model.buffers)))
        model.buffers.append(schema.BufferT(data=list(value.encode())))
