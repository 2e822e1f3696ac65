"""Boxes and points from a network's outputs, in operations that phone GPUs accept.

They refuse sorts, gathers and selects. So a choice is a mask of exactly 1 and 0, made with `floor`,
and a constant linear map stands in for each slice of columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional

_CORNERS = {  # of a box's four numbers, by their form
    "corners": np.eye(4),
    "centres": np.kron([[1, -0.5], [1, 0.5]], np.eye(2)),
    "corner-size": np.kron([[1, 0], [1, 1]], np.eye(2)),
}
_SIDE = 64  # about the picture's, in units whose areas half precision can hold


@dataclass(frozen=True)
class Candidates:
    """Gives (1, count, 7): corners in pixels, the best score, its class, and the next score."""

    boxes: int  # which of the network's tensors
    scores: int  # the same one, if the scores follow each box
    count: int
    rows: bool  # whether the candidates are on the first axis
    form: str
    y_first: bool
    scale: tuple[float, float]  # to pixels, across and down
    activation: str
    extra: str  # the score that is no class's

    def __call__(self, values: Sequence[Tensor]) -> Tensor:
        boxes = scores = self._by_row(values[self.boxes])
        if self.scores == self.boxes:
            boxes, scores = boxes[..., :4], boxes[..., 4:]
        else:
            scores = self._by_row(values[self.scores])
        corners = _CORNERS[self.form] * np.tile(self.scale, 2)
        boxes = _mapped(boxes, corners[:, [1, 0, 3, 2]] if self.y_first else corners)
        if self.activation != "probabilities":
            scores = scores.sigmoid() if self.activation == "sigmoid" else scores.softmax(2)
        if self.extra == "objectness":
            scores = scores[..., 1:] * scores[..., :1]
        elif self.extra != "classes-only":
            scores = scores[..., 1:] if self.extra == "background-first" else scores[..., :-1]
        first = int(self.extra == "background-first")  # classes keep the network's numbers
        if scores.shape[2] == 1:
            return torch.cat([boxes, _mapped(scores, [[1], [0], [0]], [0, first, 0])], 2)
        best, chosen = _first_highest(scores, 2)
        label = _mapped(chosen, [first + np.arange(scores.shape[2])])
        return torch.cat([boxes, best, label, (scores - chosen).amax(2, True).relu()], 2)

    def _by_row(self, values: Tensor) -> Tensor:
        if self.rows:
            return values.reshape(1, self.count, -1)
        return values.reshape(1, -1, self.count).transpose(1, 2)


def suppressed(
    candidates: Tensor, slots: int, min_score: float, max_overlap: float, side: int
) -> dict[str, Tensor]:
    """The first boxes of greedy class-wise NMS over all candidates, one round for each slot."""
    unit = 2.0 ** round(np.log2(side / _SIDE))  # a power of two, which rounds nothing
    left, top, right, bottom, score, label, _ = np.eye(7)
    # The minimum of two such rows holds their intersection, and how far their classes differ.
    edges = np.array([-left, -top, right, bottom]) / unit
    table = _mapped(candidates, [*edges, label, -label])
    across, down, apart = [[1, 0, 1, 0, 0, 0]], [[0, 1, 0, 1, 0, 0]], [[0, 0, 0, 0, -1, -1]]

    def area(rows: Tensor) -> Tensor:
        return _mapped(rows, across).relu() * _mapped(rows, down).relu()

    # IoU > t where the intersection exceeds t / (1 + t) of the two areas' sum.
    allowance = area(table) * (max_overlap / (1 + max_overlap))
    live, scores, rows = _mapped(candidates, [score]), [], []
    for slot in range(slots):
        best, chosen = _first_highest(live, 1)
        scores.append(best)
        rows.append((table * chosen).sum(1, True))
        if slot < slots - 1:
            shared = torch.minimum(table, rows[-1])
            room = allowance + (allowance * chosen).sum(1, True) - area(shared)
            spared = (room.floor() + 1).relu() + _mapped(shared, apart)  # 0, or 1 and more
            live = (torch.minimum(live, spared) - chosen).relu()
    best = torch.cat(scores, 1).relu()
    kept = torch.cat(rows, 1) * (-best).floor().clamp(min=-1).abs()  # zeros once none is left
    return {
        "boxes": _mapped(kept, np.diag([-unit, -unit, unit, unit, 0, 0])[:4]),
        "scores": (best * _not_negative(best - min_score)).reshape(1, slots),
        "classes": _mapped(kept, [[0, 0, 0, 0, 1, 0]]).reshape(1, slots),
        "candidates": candidates,
    }


def peaks(heatmaps: Tensor, cell: Sequence[float], origin: float) -> tuple[Tensor, Tensor]:
    """Each map's highest value and where it is, by a parabola through its neighbours on each axis.

    `cell` is a cell's width and height in pixels, and `origin` the first cell's place in cells.
    """
    _, count, height, width = heatmaps.shape
    highest, in_row = _first_highest(heatmaps.amax(3), 2)
    row = (heatmaps * in_row.reshape(1, count, height, 1)).sum(2)
    _, in_column = _first_highest(row, 2)
    column = (heatmaps * in_column.reshape(1, count, 1, width)).sum(3)
    x, y = _vertex(row, in_column) + origin, _vertex(column, in_row) + origin
    return highest, torch.cat([x * cell[0], y * cell[1]], 2)


def placed(rows: Tensor, scale: Sequence[float], shift: float, y_first: bool) -> Tensor:
    """The first two columns, in pixels."""
    columns = np.eye(2, rows.shape[2])[[1, 0] if y_first else [0, 1]]
    return _mapped(rows, np.diag(scale) @ columns, np.multiply(shift, scale))


def _vertex(line: Tensor, peak: Tensor) -> Tensor:
    """A line is mirrored at its ends, so a peak there stays in its cell."""
    own = np.eye(line.shape[2])
    padded = np.pad(own, [(1, 1), (0, 0)], "reflect")
    before, after = (
        ((line - _mapped(line, each)) * peak).sum(2, True) for each in (padded[:-2], padded[2:])
    )
    offset = (before - after) / (2 * (before + after)).clamp(min=1e-4)
    return _mapped(peak, [np.arange(len(own))]) + offset


def _first_highest(values: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The highest value along an axis, and a mask of its first place."""
    # Falling numbers, of which half precision tells the first 30,000 apart: each is its next one.
    bits = 0x47000000 - 0x2000 * np.arange(values.shape[axis], dtype=np.int32)
    shape = [-1 if each == axis else 1 for each in range(values.ndim)]
    highest = values.amax(axis, True)
    ranks = _not_negative(values - highest) * _constant(bits.view(np.float32).reshape(shape))
    return highest, _not_negative(ranks - ranks.amax(axis, True))


def _not_negative(values: Tensor) -> Tensor:
    """Exactly 1 or 0, for values below 1."""
    return (values.floor() + 1).relu()


def _mapped(rows: Tensor, matrix: ArrayLike, offset: ArrayLike | None = None) -> Tensor:
    return functional.linear(rows, _constant(matrix), None if offset is None else _constant(offset))


def _constant(values: ArrayLike) -> Tensor:
    return torch.tensor(np.array(values), dtype=torch.float32)
