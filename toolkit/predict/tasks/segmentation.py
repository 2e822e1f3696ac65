"""Each pixel's class."""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from toolkit.predict.drawing import PALETTE, Drawing
from toolkit.predict.tasks.answer import Change, NetworkAnswer
from toolkit_export.base.batches import Array
from toolkit_export.check.masks import iou
from toolkit_export.tasks.classification import Scored
from toolkit_export.tasks.segmentation import MASK

_LEAST_IOU = 0.85
_TIE = math.log(2)
_SHOWN = 8
_OPACITY = 0.55


class Mask(NetworkAnswer):
    compares_any_shape = True
    gates: Scored

    @property
    def mask(self) -> Array:
        """Of the photo's height and width, with -1 where the model did not look."""
        height, width = self.photo.shape[:2]
        return self._at(self.outputs[MASK], np.arange(width) + 0.5, np.arange(height) + 0.5)

    @property
    def classes(self) -> list[dict[str, Any]]:
        """With their shares of what the model saw of the photo, largest first."""
        seen = self._at(self.outputs[MASK], *self._cells(self.outputs[MASK]))
        classes, counts = np.unique(seen, return_counts=True)
        return [
            {
                "class": int(classes[i]),
                "label": self.label(classes[i]),
                "share": counts[i] / seen.size,
            }
            for i in np.argsort(-counts, kind="stable")
        ]

    def to_json(self) -> dict[str, Any]:
        cells = {"region": self.region.tolist(), "mask": self.outputs[MASK].tolist()}
        return {"classes": self.classes} | cells

    def lines(self) -> Iterator[str]:
        return ("{share:.1%}  {label}".format(**each) for each in self.classes)

    def draw(self) -> Drawing:
        drawing = super().draw()
        classes = self._at(self.outputs[MASK], *drawing.centres)
        drawing.cover(PALETTE[classes % len(PALETTE)], _OPACITY * (classes >= 0))
        drawing.legend({each["class"]: each["label"] for each in self.classes[:_SHOWN]})
        return drawing

    def change_from(self, old: Self) -> Change:
        cells = old._cells(old.outputs[MASK])
        now, before = (each._at(each.outputs[MASK], *cells) for each in (self, old))
        now[self._renamed(old, now)] = -1
        lead = old._at(old.gates.lead(old.outputs[old.gates.output][None])[0], *cells)
        overlap = iou(now, before, lead, _TIE)
        return Change.of(1 - overlap, {f"IoU under {_LEAST_IOU}": overlap < _LEAST_IOU})
