"""Activations to 8 bits and back. Weights are decoded once, when the program is loaded."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from toolkit_export.base.batches import Array
from toolkit_export.formats.coreml.operations.arrays import along


def _quantize(
    input: Array,
    scale: Any,
    output_dtype: Literal["int8", "uint8"],
    zero_point: Any = 0,
    axis: int | None = None,
) -> Any:
    scale, zero_point = (along(values, axis, input.ndim) for values in (scale, zero_point))
    limits = np.iinfo(output_dtype)
    return np.clip(np.rint(input / scale) + zero_point, limits.min, limits.max)


def _dequantize(input: Array, scale: Any, zero_point: Any = 0, axis: int | None = None) -> Any:
    return (input - along(zero_point, axis, input.ndim)) * along(scale, axis, input.ndim)


OPERATIONS: dict[str, Callable[..., Any]] = {"dequantize": _dequantize, "quantize": _quantize}
