"""Labels with their probabilities."""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from toolkit.predict.drawing import Drawing
from toolkit.predict.tasks.answer import Change, NetworkAnswer
from toolkit_export.base.batches import Array
from toolkit_export.tasks.classification import Scored

_SHOWN = 5
_TIE = math.log(2)  # the odds between two classes may swing this far
_MOST_MOVE = 0.25  # of any class's probability


class Labels(NetworkAnswer):
    gates: Scored

    @property
    def probabilities(self) -> Array:
        if self.gates.probabilities:
            return self.outputs[self.gates.output]
        likelihoods = np.exp(self._odds)
        return np.asarray(likelihoods / likelihoods.sum())

    @property
    def top(self) -> list[dict[str, Any]]:
        """The five likeliest classes."""
        scores = self.probabilities
        likeliest = np.argsort(-scores, kind="stable")[:_SHOWN].tolist()
        return [{"class": c, "label": self.label(c), "score": float(scores[c])} for c in likeliest]

    @property
    def _odds(self) -> Array:
        odds: Array = self.gates.odds(self.outputs[self.gates.output][None])[0]
        return odds

    def to_json(self) -> dict[str, Any]:
        return {"top": self.top}

    def lines(self) -> Iterator[str]:
        return ("{score:.3f}  {label}".format(**each) for each in self.top)

    def draw(self) -> Drawing:
        drawing = super().draw()
        drawing.tag((0, 0), "{label} {score:.2f}".format(**self.top[0]), self.top[0]["class"])
        return drawing

    def change_from(self, old: Self) -> Change:
        moved = self._odds - old._odds
        now, before = self._odds.argmax(), old._odds.argmax()
        tie = _TIE * min(float(old._odds.std()), 1)  # less for scores that all lie close
        other = moved[now] - moved[before] > tie or self._renamed(old, np.array([now])).any()
        size = np.abs(self.probabilities - old.probabilities).max()
        far = f"a probability moved by over {_MOST_MOVE}"
        return Change.of(size, {"another top label": other, far: size > _MOST_MOVE})
