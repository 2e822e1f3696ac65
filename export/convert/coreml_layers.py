"""An ML Program's operations, with the constants that each reads."""

import math
from collections.abc import Container, Iterator
from typing import Any

from coremltools.converters.mil.mil import types

from export.bundle.layers import Constant, Operation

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
