"""TFLite, through litert-torch and ai-edge-quantizer."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import litert_torch
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils
from ai_edge_quantizer import algorithm_manager, calibrator, qtyping, quantizer, recipe_manager
from ai_edge_quantizer.utils import qsv_utils

from export.bundle.layers import Operation, layers_among
from export.contract import Precision
from export.convert.saved import Port, Saved
from export.convert.source import Source
from export.convert.tflite_packing import pack
from export.convert.tflite_versions import NEWEST_VERSIONS, OLDEST_RUNTIME

_SIGNATURE = "serving_default"
_ALL_OPS = qtyping.TFLOperationName.ALL_SUPPORTED


def convert(source: Source, precision: Precision, path: Path) -> None:
    converted = litert_torch.convert(source.in_contract_order(), source.examples())
    # Its `export` writes in native code, which ends the process without a word on a full disk.
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(converted.model_content()))
    _name_signature(model, source)
    if precision != "float32":
        model = flatbuffer_utils.read_model_from_bytearray(_quantize(model, source, precision))
    _embed(model, source.metadata)
    path.write_bytes(pack(model))


def inspect(path: Path) -> Saved:
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(path.read_bytes()))
    signature = model.signatureDefs[0]
    tensors = model.subgraphs[signature.subgraphIndex].tensors

    def dtype(tensor: Any) -> str:
        return str(flatbuffer_utils.type_to_name(tensor.type)).lower()

    def ports(entries: Any) -> dict[str, Port]:
        found = {entry.name.decode(): tensors[entry.tensorIndex] for entry in entries}
        return {name: Port(dtype(t), tuple(map(int, t.shape))) for name, t in found.items()}

    problems = []
    for index, code in enumerate(model.operatorCodes):
        name = flatbuffer_utils.opcode_to_name(model, index)
        if code.version > NEWEST_VERSIONS.get(name, 0):
            problems.append(f"{OLDEST_RUNTIME} has no {name} of version {code.version}")
    types = {dtype(tensor) for tensor in tensors}
    return Saved(
        inputs=ports(signature.inputs),
        outputs=ports(signature.outputs),
        metadata={
            entry.name.decode(): bytes(model.buffers[entry.buffer].data).decode(errors="replace")
            for entry in model.metadata or []
        },
        precision="int8" if "int8" in types else "float16" if "float16" in types else "float32",
        layers=layers_among(_operations(model)),
        requires=OLDEST_RUNTIME,
        problems=problems,
    )


def _operations(model: Any) -> Iterator[Operation]:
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


def _name_signature(model: Any, source: Source) -> None:
    """The converter calls the inputs args_0, args_1 and so on, and the outputs output_0 onwards."""
    signature, contract = model.signatureDefs[0], source.contract
    for entries, names in (
        (signature.inputs, contract.input_names),
        (signature.outputs, contract.output_names),
    ):
        for entry in entries:
            entry.name = names[int(entry.name.rpartition(b"_")[2])].encode()


def _quantize(model: Any, source: Source, precision: Precision) -> bytearray:
    content = bytes(flatbuffer_utils.convert_object_to_bytearray(model))
    # Tensor names spell the module path as package.Class_attribute/package.Class_attribute/...
    trunk = "/".join(rf"[^/;]*_{re.escape(part)}" for part in source.trunk_scope) + "[/;]"
    recipe = recipe_manager.RecipeManager()
    ranges = None
    if precision == "float16":
        casting = algorithm_manager.AlgorithmName.FLOAT_CASTING
        recipe.add_weight_only_config(trunk, _ALL_OPS, 16, algorithm_key=casting)
    else:
        recipe.add_static_config(trunk, _ALL_OPS, activation_num_bits=8, weight_num_bits=8)
        # The default calibration averages each picture's range, and so clips dark and light ones.
        observer = calibrator.Calibrator(
            content, num_threads=1, qsv_update_func=qsv_utils.min_max_update
        )
        observer.calibrate({_SIGNATURE: source.calibration_feeds()}, recipe)
        ranges = observer.get_model_qsvs()
    result = quantizer.Quantizer(bytearray(content), recipe.get_quantization_recipe()).quantize(
        ranges, enable_progress_report=False
    )
    return bytearray(result.quantized_model)


def _embed(model: Any, metadata: dict[str, str]) -> None:
    model.metadata = list(model.metadata or [])
    for key, value in metadata.items():
        model.metadata.append(schema.MetadataT(name=key.encode(), buffer=len(model.buffers)))
        model.buffers.append(schema.BufferT(data=list(value.encode())))
