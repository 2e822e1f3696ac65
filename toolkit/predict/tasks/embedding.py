"""A vector, of which the direction counts."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.linalg import norm
from PIL import Image

from toolkit.predict.drawing import Drawing
from toolkit.predict.tasks.answer import Change, NetworkAnswer
from toolkit_export.base.batches import Array
from toolkit_export.tasks.task import TaskGates

_LEAST_COSINE = 0.98
_SHOWN = 6
_STRIP = 32  # pixels high


class Vector(NetworkAnswer):
    gates: TaskGates

    @property
    def embedding(self) -> Array:
        return self.outputs[self.gates.output]

    def to_json(self) -> dict[str, Any]:
        return {"embedding": self.embedding.tolist()}

    def lines(self) -> Iterator[str]:
        count = len(self.embedding)
        yield f"{count} values, of length {norm(self.embedding):.4g}"
        yield ", ".join(f"{value:.3g}" for value in self.embedding[:_SHOWN]) + ", ..." * (
            count > _SHOWN
        )

    def draw(self) -> Drawing:
        """A strip along the bottom is red for values above 0, and blue for those below."""
        drawing = super().draw()
        scaled = self.embedding / (np.abs(self.embedding).max() or 1)
        fading = np.stack([np.maximum(-scaled, 0), np.abs(scaled), np.maximum(scaled, 0)], -1)
        strip = Image.fromarray(np.rint(255 * (1 - fading[None])).astype(np.uint8))
        width, height = drawing.image.size
        drawing.image.paste(
            strip.resize((width, _STRIP), Image.Resampling.BOX), (0, height - _STRIP)
        )
        return drawing

    def change_from(self, old: Self) -> Change:
        now, before = (each.embedding / (norm(each.embedding) or 1) for each in (self, old))
        apart = float(norm(now - before)) ** 2 / 2  # 1 - cosine
        return Change.of(apart, {f"cosine under {_LEAST_COSINE}": apart > 1 - _LEAST_COSINE})
