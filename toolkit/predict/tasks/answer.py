"""What every network's answer has. Alone, it is the answer of the task `tensors`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.linalg import norm

from toolkit.photos.align import Pixels
from toolkit.photos.fitting import Fitted
from toolkit.predict.drawing import Drawing
from toolkit_export.base.batches import Array, Arrays
from toolkit_export.contract import Contract
from toolkit_export.tasks.task import TaskGates

_MOST_ERROR = 0.1  # relative, or the share of integers that differ


@dataclass(frozen=True)
class Change:
    """Between two models' answers for one photo. With no cause, they count as the same."""

    size: float  # in the task's own measure; it orders the photos
    causes: tuple[str, ...] = ()

    @classmethod
    def of(cls, size: float, causes: dict[str, Any]) -> Self:
        """With those of the causes that hold."""
        return cls(float(size), tuple(cause for cause, holds in causes.items() if holds))


@dataclass(frozen=True, eq=False)
class NetworkAnswer:
    """`outputs` are the file's own. All else is in pixels of the upright photo."""

    compares_any_shape: ClassVar = False  # whether `change_from` takes outputs of other shapes

    outputs: Arrays
    contract: Contract = field(repr=False)
    gates: TaskGates | None = field(repr=False)
    photo: Pixels = field(repr=False)
    fitted: Fitted = field(repr=False)

    @property
    def region(self) -> Array:
        """The model's picture as left, top, right, bottom. Its padding lies outside the photo."""
        return self.fitted.in_photo(np.array([(0, 0), self.fitted.pixels.shape[1::-1]])).ravel()

    def to_json(self) -> dict[str, Any]:
        return {"outputs": {name: _summary(values) for name, values in self.outputs.items()}}

    def lines(self) -> Iterator[str]:
        for name, values in self.outputs.items():
            figures = "from {least:.4g} to {most:.4g}, mean {mean:.4g}".format(**_summary(values))
            yield f"{name}  {'x'.join(map(str, values.shape))}, {figures}"

    def draw(self) -> Drawing:
        return Drawing(self.photo, self.region)

    def change_from(self, old: Self) -> Change | None:
        """None where neither model found anything."""
        errors = {name: _error(self.outputs[name], values) for name, values in old.outputs.items()}
        causes = {f"{name} off by over {_MOST_ERROR:.0%}": e for name, e in errors.items()}
        return Change.of(max(errors.values()), {k: e > _MOST_ERROR for k, e in causes.items()})

    def label(self, index: int, noun: str = "class") -> str:
        labels: Any = self.contract.metadata.get("labels", [])
        return str(labels[index]) if 0 <= index < len(labels) else f"{noun} {index}"

    def _renamed(self, old: Self, classes: Array) -> Array:
        """Which of these classes have another label than they had."""
        labelled = all("labels" in each.contract.metadata for each in (self, old))
        others = [c for c in np.unique(classes) if labelled and self.label(c) != old.label(c)]
        return np.isin(classes, others)

    def _cells(self, values: Array) -> tuple[Array, Array]:
        """x and y of the columns and rows of a map over `region`, but for the padding."""
        sides = zip(
            self.region.reshape(2, 2).T, values.shape[1::-1], self.photo.shape[1::-1], strict=True
        )
        x, y = (
            np.unique((start + (np.arange(n) + 0.5) * (end - start) / n).clip(0.01, side - 0.01))
            for (start, end), n, side in sides
        )
        return x, y

    def _at(self, values: Array, x: Array, y: Array) -> Array:
        """A map over `region` at these columns and rows of the photo, and -1 outside it."""
        left, top, right, bottom = self.region
        shares = (y - top) / (bottom - top), (x - left) / (right - left)
        cells = [
            np.floor(s * n).clip(-1, n).astype(int) + 1
            for s, n in zip(shares, values.shape, strict=False)
        ]
        border = [(1, 1), (1, 1), (0, 0)][: values.ndim]
        found: Array = np.pad(values, border, constant_values=-1)[np.ix_(*cells)]
        return found


def _summary(values: Array) -> dict[str, Any]:
    figures = {"least": values.min(), "mean": values.mean(), "most": values.max()}
    return {"shape": [*values.shape]} | {name: each.item() for name, each in figures.items()}


def _error(new: Array, old: Array) -> float:
    if np.issubdtype(old.dtype, np.integer):
        return float(np.mean(new != old))
    return float(norm(new - old) / max(float(norm(old)), 1e-6))
