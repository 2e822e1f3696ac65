"""Reads a saved Core ML package's own program and weights back."""

from pathlib import Path
from typing import Any

import coremltools as ct
from coremltools.converters.mil.frontend.milproto import load as milproto

# The language of ML Programs reserves words such as `state`, and coremltools appends this to them.
RESERVED_SUFFIX = "_workaround"
DEQUANTIZERS = "constexpr_affine_dequantize", "constexpr_blockwise_shift_scale"  # iOS 16, 18


def integer_inputs(spec: Any) -> set[str]:
    """By their names in the contract."""
    int32, inputs = ct.proto.FeatureTypes_pb2.ArrayFeatureType.INT32, spec.description.input
    return {contract_name(i.name) for i in inputs if i.type.multiArrayType.dataType == int32}


def contract_name(feature: str) -> str:
    """What the contract calls an input or output of a package."""
    return feature.removesuffix(RESERVED_SUFFIX)


def computing_operations(program: Any) -> list[Any]:
    """All but the constants. A bundle numbers them in this order."""
    return [op for op in program.functions["main"].operations if not op.op_type.startswith("const")]


def load_program(path: Path) -> tuple[Any, Any]:
    """The package's specification, and its MIL program."""
    model = ct.models.MLModel(str(path), skip_model_load=True)
    spec = model.get_spec()
    return spec, milproto.load(spec, spec.specificationVersion, model.weights_dir)
