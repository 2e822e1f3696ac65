"""The precisions that a model file may have."""

from typing import Literal, get_args

Precision = Literal["float32", "float16", "int8"]
PRECISIONS: tuple[Precision, ...] = get_args(Precision)  # finest first
