"""Boxes, with their classes and scores."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from toolkit.predict.drawing import Drawing
from toolkit.predict.tasks.answer import Change, NetworkAnswer
from toolkit_export.base.batches import Array
from toolkit_export.tasks.boxes import overlap
from toolkit_export.tasks.detection import Detection

_LEAST_IOU = 0.7
_MOST_SCORE_MOVE = 0.25
_TIE = 0.1  # of a score


class Boxes(NetworkAnswer):
    """Only the slots that hold a box, the likeliest first."""

    compares_any_shape = True
    gates: Detection

    @property
    def boxes(self) -> Array:
        """(boxes, 4) as left, top, right, bottom, cut to the photo."""
        return self._placed(self._found("boxes"))

    @property
    def scores(self) -> Array:
        return self._found("scores")

    @property
    def classes(self) -> Array:
        return self._found("classes")

    def to_json(self) -> dict[str, Any]:
        found = zip(self.boxes.tolist(), self.scores.tolist(), self.classes.tolist(), strict=True)
        return {
            "boxes": [
                {"class": c, "label": self.label(c), "score": s, "box": b} for b, s, c in found
            ]
        }

    def lines(self) -> Iterator[str]:
        for each in self.to_json()["boxes"]:
            yield "{score:.3f}  {label} from {:.0f}, {:.0f} to {:.0f}, {:.0f}".format(
                *each["box"], **each
            )
        if not len(self.scores):
            yield "nothing found"

    def draw(self) -> Drawing:
        drawing = super().draw()
        for each in reversed(self.to_json()["boxes"]):
            drawing.box(np.array(each["box"]), "{label} {score:.2f}".format(**each), each["class"])
        return drawing

    def change_from(self, old: Self) -> Change | None:
        if not (count := len(self.scores) + len(old.scores)):
            return None
        missed, added = old._lacking_in(self), self._lacking_in(old)
        causes = {"a box gone or moved": missed, "a box new or moved": added}
        return Change.of((missed + added) / count, causes)

    def _lacking_in(self, other: Self) -> int:
        """How many boxes the other model has not. What it all but chose is a tie, and no lack."""
        found = self._alike(other.boxes, other.scores, other.classes, _MOST_SCORE_MOVE)
        if self._rules == other._rules:
            rest = other.outputs["candidates"]
            found |= self._alike(other._placed(rest[:, :4]), rest[:, 4], rest[:, 5], _TIE)
        return int(np.sum(~found | self._renamed(other, self.classes)))

    def _alike(self, boxes: Array, scores: Array, classes: Array, slack: float) -> Array:
        own = self.boxes[:, None]
        # A box in the padding is cut to no area, and has no IoU with itself.
        near = (overlap(own, boxes) >= _LEAST_IOU) | (np.abs(own - boxes).max(2) < self.fitted.step)
        near &= (self.classes[:, None] == classes) & (abs(self.scores[:, None] - scores) <= slack)
        return np.asarray(near.any(1))

    @property
    def _rules(self) -> tuple[float, ...]:
        return self.gates.min_score, self.gates.max_overlap, len(self.outputs["scores"])

    def _placed(self, boxes: Array) -> Array:
        corners = self.fitted.in_photo(boxes.reshape(-1, 2))
        return corners.clip(0, self.photo.shape[1::-1]).reshape(-1, 4)

    def _found(self, name: str) -> Array:
        found: Array = self.outputs[name][self.outputs["scores"] > 0]
        return found
