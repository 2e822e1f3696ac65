"""An ML Program's operations, with the constants that each reads and the work that each does."""

import math
from collections.abc import Container, Iterator
from typing import Any

from coremltools.converters.mil.mil import types

from toolkit_export.formats.layers import Constant, Operation, Product

_FLOATS = {types.fp16: "float16", types.fp32: "float32"}


def operations_of(function: Any, dequantizers: Container[str]) -> Iterator[Operation]:
    constants: dict[Any, Constant] = {}
    for op in function.operations:
        read = [constants[var] for var in op.get_flattened_inputs() if var in constants]
        output = op.outputs[0]
        if op.op_type.startswith("const"):
            dtype = "int8" if op.op_type in dequantizers else _FLOATS.get(output.dtype, "")
            constants[output] = math.prod(output.shape), dtype
        else:
            yield op.op_type, read


def products_of(function: Any, dequantizers: Container[str]) -> Iterator[Product]:
    for op in function.operations:
        if op.op_type == "matmul":
            weights = op.y
            count = math.prod(op.outputs[0].shape) * op.x.shape[-2 if op.transpose_x.val else -1]
        elif op.op_type in ("conv", "conv_transpose", "linear"):
            weights, places = op.weight, op.x if op.op_type == "conv_transpose" else op.outputs[0]
            count = math.prod(places.shape) * math.prod(weights.shape[1:])
        elif op.op_type == "scaled_dot_product_attention":
            sizes = math.prod(op.query.shape) + math.prod(op.outputs[0].shape)
            yield int(sizes * op.key.shape[-2]), False, False
            continue
        else:
            continue
        yield int(count), _maker(weights) in dequantizers, _maker(op.x) == "dequantize"


def _maker(value: Any) -> str:
    return str(value.op.op_type) if value.op else ""
