"""The MIL operations that the interpreter knows: those that coremltools makes of PyTorch's.

Each takes and returns numpy arrays, floats in float32, and never writes to an argument. Parameters
carry MIL's own names, and a text attribute lists the values that it knows as a `Literal`. The
interpreter refuses any other parameter or value.
"""

from collections.abc import Callable
from typing import Any

from toolkit_export.formats.coreml.operations import (
    elementwise,
    indexing,
    layout,
    normalization,
    products,
    quantization,
    reductions,
    resampling,
    windows,
)

OPERATIONS: dict[str, Callable[..., Any]] = {
    **elementwise.OPERATIONS,
    **indexing.OPERATIONS,
    **layout.OPERATIONS,
    **normalization.OPERATIONS,
    **products.OPERATIONS,
    **quantization.OPERATIONS,
    **reductions.OPERATIONS,
    **resampling.OPERATIONS,
    **windows.OPERATIONS,
}
