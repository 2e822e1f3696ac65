"""Core ML: an ML Program, through coremltools and its quantizers."""

import json
import uuid
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
from coremltools.converters.mil.mil import Builder, types
from coremltools.converters.mil.mil.passes.defs.preprocess import NameSanitizer
from coremltools.optimize import coreml as optimize

from toolkit_export.contract import Image, Precision
from toolkit_export.formats.coreml.activations import Activations
from toolkit_export.formats.coreml.layers import operations_of, products_of
from toolkit_export.formats.coreml.lowering import lowered, modules_of, passes
from toolkit_export.formats.coreml.metadata import SPECIFICATION
from toolkit_export.formats.coreml.origins import operation_places
from toolkit_export.formats.coreml.program import (
    DEQUANTIZERS,
    RESERVED_SUFFIX,
    contract_name,
    load_program,
)
from toolkit_export.formats.layers import MultiplyAdds, layers_among
from toolkit_export.formats.saved import Port, Saved
from toolkit_export.graph.plan import Level, Plan, Scheme
from toolkit_export.graph.source import Metadata, Source

_FEATURES = ct.proto.FeatureTypes_pb2
_WEIGHTED = "conv", "conv_transpose", "linear", "matmul", "gather"
_DATE = "com.github.apple.coremltools.conversion_date"
_FIRST_IOS_WITH_INT8_ACTIVATIONS = 17
# With float activations, 8 bits only save space. A kernel below this share of the trunk's weights
# would save next to none, and a mobile network's small early kernels suffer most from rounding.
_NEGLIGIBLE_SHARE = 1 / 2000
_SPARSE_SAVING = 400  # bytes; below this, a sparse matrix's extra headers eat the gain


class Converter:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._rounds_activations = source.ios >= _FIRST_IOS_WITH_INT8_ACTIVATIONS
        self.scheme = Scheme("operand" if self._rounds_activations else None, weights_alone=True)
        images = [isinstance(tensor, Image) for tensor in source.contract.inputs]
        Builder.name_count.clear()  # or operations' names would depend on earlier conversions
        self._program = lowered(source.program, images)

    def write(self, precision: Precision, plan: Plan, path: Path, metadata: Metadata) -> Saved:
        contract = self._source.contract
        model = self._converted(ct.precision.FLOAT32) if precision == "float32" else self._half
        converted = model._mil_program
        if precision == "int8":
            model = self._quantized(plan)
        model.short_description = contract.description
        for tensor in contract.inputs:
            model.input_description[_feature_name(tensor.name)] = tensor.description
        for output in contract.outputs:
            model.output_description[_feature_name(output.name)] = output.description
        model.user_defined_metadata.update(metadata)
        model.save(str(path))
        _make_repeatable(path)
        return replace(inspect(path), places=operation_places(path, converted, self._source))

    def _converted(self, precision: Any) -> Any:
        contract = self._source.contract
        inputs = [
            ct.ImageType(_feature_name(t.name), (1, 3, *t.shape[:2]))
            if isinstance(t, Image)
            else ct.TensorType(_feature_name(t.name), (1, *t.shape), dtype=np.dtype(t.dtype).type)
            for t in contract.inputs
        ]
        outputs = [(_feature_name(t.name), np.dtype(t.dtype).type) for t in contract.outputs]
        return ct.convert(
            self._program,
            convert_to="mlprogram",
            inputs=inputs,
            outputs=[ct.TensorType(name, dtype=dtype) for name, dtype in outputs],
            minimum_deployment_target=ct.target[f"iOS{self._source.ios}"],
            compute_precision=precision,
            pass_pipeline=passes(),
            skip_model_load=True,
        )

    @cached_property
    def _half(self) -> Any:
        trunk = tuple(self._source.trunk_scope)
        return self._converted(
            ct.transform.FP16ComputePrecision(lambda op: modules_of(op)[: len(trunk)] == trunk)
        )

    @cached_property
    def _activations(self) -> Activations:
        return Activations(self._half, self._source)

    def _quantized(self, plan: Plan) -> Any:
        """The trunk is all that is in half precision. Only the first program knows its modules."""
        model, function = self._half, self._half._mil_program.functions["main"]
        levels = {op.name: plan.level([modules_of(op)]) for op in function.operations}
        if self._rounds_activations:
            model = self._activations.rounded({op for op in levels if levels[op] != Level.INT8})
        kept = {
            operand.op.name
            for op in function.operations
            if levels[op.name] == Level.FLOAT
            for operand in op.get_flattened_inputs()
            if operand.op
        }
        weights = _weights(function)
        trunk = {name: w.size for name, w in weights.items() if w.dtype == np.float16}
        least = 0 if self._rounds_activations else _NEGLIGIBLE_SHARE * sum(trunk.values())
        rounded = [name for name, size in trunk.items() if size >= least and name not in kept]
        return _store_sparsely(_quantize_weights(model, rounded), weights)


def _make_repeatable(package: Path) -> None:
    """coremltools writes today's date, random identifiers, and its maps in any order."""
    file = package / SPECIFICATION
    spec = ct.proto.Model_pb2.Model.FromString(file.read_bytes())
    spec.description.metadata.userDefined.pop(_DATE, None)
    file.write_bytes(spec.SerializeToString(deterministic=True))
    file = package / "Manifest.json"
    text = file.read_text("utf-8")
    for key, item in json.loads(text)["itemInfoEntries"].items():
        text = text.replace(key, str(uuid.uuid5(uuid.NAMESPACE_URL, item["path"])))
    file.write_text(json.dumps(json.loads(text), indent=4, sort_keys=True) + "\n", "utf-8")


def inspect(path: Path) -> Saved:
    spec, program = load_program(path)
    version, op_set = spec.specificationVersion, spec.mlProgram.functions["main"].opset
    problems = []
    if op_set != f"CoreML{version - 1}":
        problems.append(f"the op set {op_set} does not belong to specification {version}")
    operations = program.functions["main"].operations
    quantized = any(op.op_type in DEQUANTIZERS for op in operations)
    half = any(op.outputs[0].dtype == types.fp16 for op in operations)
    return Saved(
        inputs={contract_name(f.name): _port(f.type) for f in spec.description.input},
        outputs={contract_name(f.name): _port(f.type) for f in spec.description.output},
        metadata=dict(spec.description.metadata.userDefined),
        precision="int8" if quantized else "float16" if half else "float32",
        layers=layers_among(operations_of(program.functions["main"], DEQUANTIZERS)),
        multiply_adds=MultiplyAdds.among(products_of(program.functions["main"], DEQUANTIZERS)),
        requires=ct.target(version).name.replace("iOS", "iOS "),
        problems=problems,
    )


def _feature_name(name: str) -> str:
    """The inverse of `contract_name`."""
    reserved = NameSanitizer().sanitize_name(name) != name
    return name + RESERVED_SUFFIX if reserved or name.endswith(RESERVED_SUFFIX) else name


def _weights(function: Any) -> dict[str, Any]:
    """Layers' kernels and tables by name. A mask, class token or position embedding is neither.

    `optimize.get_weights_metadata` raises an AttributeError if a constant is concatenated.
    """
    return {
        op.name: op.val.val
        for op in function.operations
        if op.op_type == "const"
        and op.outputs[0].rank > 1
        and any(reader.op_type in _WEIGHTED for reader in op.outputs[0].child_ops)
    }


def _quantize_weights(model: Any, names: list[str]) -> Any:
    config = optimize.OpLinearQuantizerConfig(mode="linear_symmetric", weight_threshold=0)
    return optimize.linear_quantize_weights(
        model, optimize.OptimizationConfig(op_name_configs=dict.fromkeys(names, config))
    )


def _store_sparsely(model: Any, weights: dict[str, Any]) -> Any:
    """Float32 matrices that are mostly zero keep only their other values, which loses nothing."""
    config = optimize.OpThresholdPrunerConfig(
        threshold=float(np.finfo(np.float32).tiny), weight_threshold=0
    )
    sparse = {
        name: config
        for name, weight in weights.items()
        if weight.dtype == np.float32
        and weight.ndim == 2
        and weight[weight == 0].nbytes > _SPARSE_SAVING
    }
    if not sparse:
        return model
    return optimize.prune_weights(model, optimize.OptimizationConfig(op_name_configs=sparse))


def _port(kind: Any) -> Port:
    if kind.HasField("imageType"):
        image = kind.imageType
        layout = _FEATURES.ImageFeatureType.ColorSpace.Name(image.colorSpace)
        # The contract's float32 NHWC picture is, to Core ML, an RGB image of that size.
        return Port("float32" if layout == "RGB" else layout, (1, image.height, image.width, 3))
    array = kind.multiArrayType
    dtype = _FEATURES.ArrayFeatureType.ArrayDataType.Name(array.dataType)
    return Port(dtype.lower(), tuple(array.shape))
