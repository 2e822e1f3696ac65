"""Core ML: an ML Program, through coremltools and its quantizers."""

from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
from coremltools.converters.mil.mil import types
from coremltools.converters.mil.mil.scope import ScopeSource
from coremltools.optimize import coreml as optimize
from torch import Tensor, nn

from export.bundle.layers import layers_among
from export.contract import Image, Precision
from export.convert.coreml_activations import quantize_activations
from export.convert.coreml_layers import operations_of
from export.convert.coreml_packing import pack
from export.convert.coreml_tracing import trace
from export.convert.saved import Port, Saved
from export.convert.source import Source
from export.run.runners.coreml_program import load_program

_FEATURES = ct.proto.FeatureTypes_pb2
_DEQUANTIZERS = "constexpr_affine_dequantize", "constexpr_blockwise_shift_scale"  # iOS 16, 18
_WEIGHTED = "conv", "conv_transpose", "linear", "matmul", "gather"
_FIRST_IOS_WITH_INT8_ACTIVATIONS = 17
_SPARSE_SAVING = 400  # bytes; below this, a sparse matrix's extra headers eat the gain


def convert(source: Source, precision: Precision, path: Path) -> None:
    contract = source.contract
    images = [isinstance(tensor, Image) for tensor in contract.inputs]
    module, scope = (
        _Planar(source.in_contract_order(), images),
        ["interleaved", *source.trunk_scope],
    )
    examples, ports = [], []
    for name, is_image, x in zip(contract.input_names, images, source.examples(), strict=True):
        examples.append(x.permute(0, 3, 1, 2) if is_image else x)
        ports.append(
            ct.ImageType(name, examples[-1].shape, color_layout=ct.colorlayout.RGB)
            if is_image
            else ct.TensorType(name, x.shape, dtype=np.float32)
        )

    def in_trunk(op: Any) -> bool:
        return bool(op.scopes.get(ScopeSource.TORCHSCRIPT_MODULE_NAME, [])[: len(scope)] == scope)

    half = ct.transform.FP16ComputePrecision(op_selector=in_trunk)
    model = ct.convert(
        trace(module.eval(), *examples),
        convert_to="mlprogram",
        inputs=ports,
        outputs=[ct.TensorType(t.name, dtype=np.dtype(t.dtype).type) for t in contract.outputs],
        minimum_deployment_target=ct.target[f"iOS{source.ios}"],
        compute_precision=ct.precision.FLOAT32 if precision == "float32" else half,
        skip_model_load=True,
    )
    if precision == "int8":
        if source.ios >= _FIRST_IOS_WITH_INT8_ACTIVATIONS:
            model = quantize_activations(model, source.calibration_feeds())
        model = _store_sparsely(_quantize_weights(model))
    model.short_description = contract.description
    for tensor in contract.inputs:
        model.input_description[tensor.name] = tensor.description
    for output in contract.outputs:
        model.output_description[output.name] = output.description
    model.user_defined_metadata.update(source.metadata)
    pack(model).save(str(path))


def inspect(path: Path) -> Saved:
    spec, program = load_program(path)
    version, op_set = spec.specificationVersion, spec.mlProgram.functions["main"].opset
    problems = []
    if op_set != f"CoreML{version - 1}":
        problems.append(f"the op set {op_set} does not belong to specification {version}")
    operations = program.functions["main"].operations
    quantized = any(op.op_type in _DEQUANTIZERS for op in operations)
    half = any(op.outputs[0].dtype == types.fp16 for op in operations)
    return Saved(
        inputs={feature.name: _port(feature.type) for feature in spec.description.input},
        outputs={feature.name: _port(feature.type) for feature in spec.description.output},
        metadata=dict(spec.description.metadata.userDefined),
        precision="int8" if quantized else "float16" if half else "float32",
        layers=layers_among(operations_of(program.functions["main"], _DEQUANTIZERS)),
        requires=ct.target(version).name.replace("iOS", "iOS "),
        problems=problems,
    )


class _Planar(nn.Module):
    """Core ML hands an image over as (1, 3, height, width)."""

    def __init__(self, interleaved: nn.Module, images: list[bool]) -> None:
        super().__init__()
        self.interleaved, self.images = interleaved, images

    def forward(self, *inputs: Tensor) -> Any:
        pairs = zip(inputs, self.images, strict=True)
        return self.interleaved(
            *(x.permute(0, 2, 3, 1) if is_image else x for x, is_image in pairs)
        )


def _weights(model: Any) -> dict[str, Any]:
    """Layers' kernels and tables by name. A mask, class token or position embedding is neither.

    `optimize.get_weights_metadata` raises an AttributeError if a constant is concatenated.
    """
    _, program = load_program(Path(model.package_path))
    return {
        op.name: op.val.val
        for op in program.functions["main"].operations
        if op.op_type == "const"
        and op.outputs[0].rank > 1
        and any(reader.op_type in _WEIGHTED for reader in op.outputs[0].child_ops)
    }


def _quantize_weights(model: Any) -> Any:
    """8-bit weights for the trunk, which is all that is in half precision by now."""
    config = optimize.OpLinearQuantizerConfig(mode="linear_symmetric", weight_threshold=0)
    trunk = {name: config for name, weight in _weights(model).items() if weight.dtype == np.float16}
    return optimize.linear_quantize_weights(
        model, optimize.OptimizationConfig(op_name_configs=trunk)
    )


def _store_sparsely(model: Any) -> Any:
    """Float32 matrices that are mostly zero keep only their other values, which loses nothing."""
    config = optimize.OpThresholdPrunerConfig(
        threshold=float(np.finfo(np.float32).tiny), weight_threshold=0
    )
    sparse = {
        name: config
        for name, weight in _weights(model).items()
        if weight.dtype == np.float32
        and weight.ndim == 2
        and weight[weight == 0].nbytes > _SPARSE_SAVING
    }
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
