"""Names, shapes and units: the one source of converters' I/O, metadata and bindings."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, JsonValue, PositiveInt, model_validator

from export.base.records import Record

Target = Literal["coreml", "tflite", "onnx"]
Precision = Literal["float32", "float16", "int8"]
TARGETS: tuple[Target, ...] = get_args(Target)
PRECISIONS: tuple[Precision, ...] = get_args(Precision)  # finest first

Array = NDArray[Any]
Arrays = Mapping[str, Array]  # by output name; the first axis counts cases

Identifier = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]


class Tensor(Record):
    """A float32 tensor. `shape` leaves out the batch axis, which is 1 in every exported file."""

    name: Identifier
    shape: tuple[PositiveInt, ...]
    description: str = ""

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Image(Tensor):
    """An RGB picture: (height, width, 3), values 0-255. Core ML takes it as an image."""

    kind: Literal["image"] = "image"

    @model_validator(mode="after")
    def _is_rgb(self) -> Self:
        if len(self.shape) != 3 or self.shape[2] != 3:
            raise ValueError(f"an image's shape is (height, width, 3), not {self.shape}")
        return self


class Features(Tensor):
    """An input that is not a picture, in whatever layout the module takes."""

    kind: Literal["features"] = "features"


class Contract(Record):
    """What a model takes and gives. `name` names its files and its generated types."""

    name: Identifier
    input: Annotated[Image | Features, Field(discriminator="kind")]
    outputs: tuple[Tensor, ...] = Field(min_length=1)
    description: str = ""
    metadata: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_distinct_names(self) -> Self:
        names = [self.input.name, *self.output_names]
        if len(set(names)) != len(names):
            raise ValueError(f"tensor names must differ: {names}")
        return self

    @property
    def output_names(self) -> list[str]:
        return [output.name for output in self.outputs]

    def shaped(self, outputs: Arrays) -> dict[str, Array]:
        """The contract's outputs as (cases, *shape), whatever leading ones a runtime added."""
        return {t.name: np.reshape(outputs[t.name], (-1, *t.shape)) for t in self.outputs}


def coarser(first: Precision, second: Precision) -> Precision:
    return max(first, second, key=PRECISIONS.index)
