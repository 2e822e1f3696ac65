"""Points, with their confidences."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.linalg import norm

from toolkit.predict.drawing import Drawing
from toolkit.predict.tasks.answer import Change, NetworkAnswer
from toolkit_export.base.batches import Array

_MOST_MOVE = 0.02  # of the longer side of what the old model saw
_MOST_CONFIDENCE_MOVE = 0.25
_LEAST_CONFIDENCE = 0.1  # a point that neither model finds may lie anywhere
_MOST_NUMBERED = 30  # points; more numbers would hide the picture


class Points(NetworkAnswer):
    @property
    def points(self) -> Array:
        """(points, 2) as x, y. One may lie outside the photo."""
        return self.fitted.in_photo(self.outputs["points"])

    @property
    def confidences(self) -> Array:
        return self.outputs["confidences"]

    def to_json(self) -> dict[str, Any]:
        return {"points": self.points.tolist(), "confidences": self.confidences.tolist()}

    def lines(self) -> Iterator[str]:
        for index, ((x, y), confidence) in enumerate(
            zip(self.points, self.confidences, strict=True)
        ):
            yield f"{confidence:.3f}  {self.label(index, 'point')} at {x:.1f}, {y:.1f}"

    def draw(self) -> Drawing:
        drawing = super().draw()
        for index, point in enumerate(self.points):
            drawing.dot(point, str(index) * (len(self.points) <= _MOST_NUMBERED), index)
        return drawing

    def change_from(self, old: Self) -> Change | None:
        found = np.maximum(self.confidences, old.confidences) >= _LEAST_CONFIDENCE
        if not found.any():
            return None
        side = old.fitted.step * max(old.fitted.pixels.shape[:2])
        size = norm(self.points - old.points, axis=1)[found].max() / side
        surer = np.abs(self.confidences - old.confidences).max()
        causes = {
            f"a point moved by over {_MOST_MOVE:.0%}": size > _MOST_MOVE,
            f"a confidence moved by over {_MOST_CONFIDENCE_MOVE}": surer > _MOST_CONFIDENCE_MOVE,
            "a point has another label": self._renamed(old, np.arange(len(self.points))).any(),
        }
        return Change.of(size, causes)
