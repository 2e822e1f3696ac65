"""Names, shapes and units: the one source of converters' I/O, metadata and bindings."""

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, PositiveInt, model_serializer, model_validator

from toolkit_export.base.batches import Array, Arrays
from toolkit_export.base.precision import PRECISIONS as PRECISIONS
from toolkit_export.base.precision import Precision as Precision
from toolkit_export.base.records import Record

Inputs = Arrays | Array  # a bare array stands for a model's only input

Identifier = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]


class Tensor(Record):
    """`shape` leaves out the batch axis, which is 1 in every exported file."""

    name: Identifier
    shape: tuple[PositiveInt, ...]
    description: str = ""
    dtype: Literal["float32", "int32"] = "float32"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @model_serializer(mode="wrap")
    def _without_default_type(self, fields: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        return {k: v for k, v in fields(self).items() if (k, v) != ("dtype", "float32")}


class Image(Tensor):
    """An RGB picture: (height, width, 3), values 0-255. Core ML takes it as an image."""

    kind: Literal["image"] = "image"

    @model_validator(mode="after")
    def _is_rgb(self) -> Self:
        if len(self.shape) != 3 or self.shape[2] != 3:
            raise ValueError(f"an image's shape is (height, width, 3), not {self.shape}")
        if self.dtype != "float32":
            raise ValueError("an image's type is float32 in every file")
        return self


class Features(Tensor):
    """An input that is not a picture, in whatever layout the module takes.

    Whole numbers and flags are int32, the only such type that every format and runtime takes.
    """

    kind: Literal["features"] = "features"


class Contract(Record):
    """What a model takes and gives. `name` names its files and its generated types.

    A single input may be given as `input`, and is stored so. Model ids digest the stored form.
    """

    name: Identifier
    inputs: tuple[Annotated[Image | Features, Field(discriminator="kind")], ...] = Field(
        min_length=1
    )
    outputs: tuple[Tensor, ...] = Field(min_length=1)
    description: str = ""
    metadata: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_single_input(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or "input" not in fields:
            return fields
        if "inputs" in fields:
            raise ValueError("give `input` or `inputs`, not both")
        return fields | {"inputs": [fields["input"]]}

    @model_serializer(mode="wrap")
    def _to_single_input(self, fields: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        return dict(
            ("input", value[0]) if key == "inputs" and len(value) == 1 else (key, value)
            for key, value in fields(self).items()
        )

    @model_validator(mode="after")
    def _has_distinct_names(self) -> Self:
        names = [*self.input_names, *self.output_names]
        in_file_names = {name.lower() for name in self.input_names}
        if len(set(names)) < len(names) or len(in_file_names) < len(self.inputs):
            raise ValueError(f"tensor names must differ, and inputs' by more than case: {names}")
        return self

    @property
    def input_names(self) -> list[str]:
        return [tensor.name for tensor in self.inputs]

    @property
    def output_names(self) -> list[str]:
        return [output.name for output in self.outputs]

    def shaped(self, outputs: Arrays) -> dict[str, Array]:
        """The contract's outputs as (cases, *shape), whatever leading ones a runtime added."""
        return {t.name: np.reshape(outputs[t.name], (-1, *t.shape)) for t in self.outputs}


def coarser(first: Precision, second: Precision) -> Precision:
    return max(first, second, key=PRECISIONS.index)
