"""What a network returns, and what a model file gives in its place."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from toolkit_export.base.batches import Array
from toolkit_export.base.errors import InputError
from toolkit_export.contract import Tensor

Shape = tuple[int, ...]
# From PyTorch's tensors for one case, in the order that the network returns them, to the file's.
Steps = Callable[[Sequence[Any]], dict[str, Any]]


@dataclass(frozen=True)
class Returned:
    """One of the tensors that a network returns, as it was on some cases."""

    key: str  # or field name; empty if it has none
    values: Array  # (cases, *shape); where they are large, of only the first cases
    least: float  # in all cases
    most: float

    @property
    def shape(self) -> Shape:
        return self.values.shape[1:]

    @property
    def is_float(self) -> bool:
        return np.issubdtype(self.values.dtype, np.floating)

    @property
    def is_share(self) -> bool:
        return self.least >= 0 and self.most <= 1

    @property
    def long_axes(self) -> int:
        return sum(size > 1 for size in self.shape)


def passed_on(returned: Sequence[Returned], main: int, name: str, shape: Shape) -> list[Tensor]:
    """Each tensor as an output. The main one gets `shape`, and `name` if it has no key."""
    return [
        Tensor(
            name=identifier(each.key or (name if index == main else f"output_{index}"), "output_"),
            shape=shape if index == main else each.shape,
            dtype="float32" if each.is_float else "int32",
        )
        for index, each in enumerate(returned)
    ]


def named(tensors: Sequence[Tensor], values: Sequence[Any]) -> dict[str, Any]:
    return {
        tensor.name: each if each.shape == (1, *tensor.shape) else each.reshape(1, *tensor.shape)
        for tensor, each in zip(tensors, values, strict=True)
    }


def first_to_suit(
    returned: Sequence[Returned], suits: Callable[[Returned], bool], task: str, needs: str
) -> int:
    for index, each in enumerate(returned):
        if each.is_float and suits(each):
            return index
    raise unsuited(returned, task, needs)


def unsuited(returned: Sequence[Returned], task: str, needs: str) -> InputError:
    found = ", ".join(f"{each.values.dtype} {(1, *each.shape)}" for each in returned)
    return InputError(
        f"The task {task} needs {needs}, and the network gives {found}. "
        "Choose another --task: `tensors` takes any outputs."
    )


def identifier(text: str, prefix: str) -> str:
    """`text` as a contract's name. One that starts with no letter gets the prefix."""
    name = re.sub(r"[^A-Za-z0-9_]+", "_", text)
    return name if name[:1].isalpha() else prefix + name


def has_channels_last(shape: Shape, picture: Shape) -> bool:
    """Whether the first two axes are nearer to the picture's proportions than the last two."""

    def distortion(height: int, width: int) -> float:
        return abs(math.log(height * picture[1] / (width * picture[0])))

    return len(shape) == 3 and distortion(*shape[:2]) < distortion(*shape[1:])
