"""The results file: what model files gave for the reference cases, wherever they ran."""

import base64
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    Field,
    NonNegativeFloat,
    PlainSerializer,
    PlainValidator,
    PositiveInt,
    TypeAdapter,
)

from toolkit_export.base.batches import Array
from toolkit_export.base.records import Record, read_record
from toolkit_export.bundle.verdict import Setting

FORMAT = 2

_LISTS = TypeAdapter(list[list[float | None]])  # case, flat values; null is not finite


class _Packed(Record):
    dtype: Literal["float32", "int32", "uint8"]
    shape: list[PositiveInt] = Field(min_length=1)  # the first axis counts cases
    data: str  # base64 of the little-endian values, row by row


def _unpacked(stored: Any) -> Array:
    if isinstance(stored, np.ndarray):
        return stored
    if isinstance(stored, dict):
        packed = _Packed.model_validate(stored)
        content = base64.b64decode(packed.data, validate=True)
        return np.frombuffer(content, np.dtype(packed.dtype).newbyteorder("<")).reshape(
            packed.shape
        )
    cases = _LISTS.validate_python(stored)
    if any(len(case) != len(cases[0]) for case in cases):
        raise ValueError(f"some cases do not have {len(cases[0])} values, as the first has")
    return np.array(cases, dtype=np.float64)


def _packed(values: Array) -> dict[str, Any]:
    dtype = "float32"
    if values.dtype.kind in "iu":
        dtype = "uint8" if 0 <= values.min() <= values.max() <= 255 else "int32"
    content = values.astype(np.dtype(dtype).newbyteorder("<")).tobytes()
    return {"dtype": dtype, "shape": values.shape, "data": base64.b64encode(content).decode()}


class Timings(Record):
    load_ms: NonNegativeFloat
    first_ms: NonNegativeFloat
    inference_ms: list[NonNegativeFloat] = Field(min_length=1)


class Run(Setting):
    model_sha256: str
    outputs: dict[str, Annotated[Array, PlainValidator(_unpacked), PlainSerializer(_packed)]]
    timings: Timings | None = None  # never for an emulated or interpreted run
    faults: list[str] = Field(default_factory=list)  # each one fails the run, whatever its outputs
    placement: dict[str, str] = Field(default_factory=dict)  # operation to compute unit

    @property
    def setting(self) -> Setting:
        return Setting(**{name: getattr(self, name) for name in Setting.model_fields})


class ModelResults(Record):
    model_id: str
    inputs_sha256: str  # of the model's reference cases
    runs: list[Run] = Field(min_length=1)
    # Both by accelerator.
    not_run: dict[str, str] = Field(default_factory=dict)  # why it refused or stopped
    absent: dict[str, str] = Field(default_factory=dict)  # how the device lacks it


class Results(ModelResults):
    """The main model's results, with any others inside them. Format 1 has no others."""

    format: Literal[1, 2] = 2
    other_models: list[ModelResults] = Field(default_factory=list)


def read_results(path: Path) -> Results:
    return read_record(path, Results, FORMAT)
