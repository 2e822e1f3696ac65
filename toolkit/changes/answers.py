"""One model in two bundles, and how its answer for a photo changed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from toolkit.domain.threshold import threshold_of
from toolkit.photos.align import Pixels
from toolkit.photos.crop import Crop
from toolkit.photos.errors import PhotoError, RefusedError
from toolkit.predict.model import Model
from toolkit.predict.network import NetworkModel
from toolkit.predict.prediction import Prediction
from toolkit.predict.tasks import ANSWERS
from toolkit.predict.tasks.answer import Change, NetworkAnswer
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import checksum

Outcome = Prediction | NetworkAnswer | PhotoError

_MOST_DELTA_E = 1  # just perceptible
# A best shade or a flag that changes with less than this was a tie.
_SHADE_TIE = 0.5  # ΔE
_FLAG_TIE = 0.25  # of log_det, less its threshold


class Incomparable(InputError):
    """The two models' answers have different forms."""


@dataclass(frozen=True)
class Pair:
    old: Model | NetworkModel
    new: Model | NetworkModel

    def __post_init__(self) -> None:
        before, now = (getattr(model, "task", "skin colour") for model in (self.old, self.new))
        if before != now:
            raise Incomparable(f"Its task was {before}, and is {now}.")
        shapes = {tensor.name: tensor.shape for tensor in self.new.contract.outputs}
        kept = all(shapes.get(t.name) == t.shape for t in self.old.contract.outputs)
        if not kept and now in ANSWERS and not ANSWERS[now].compares_any_shape:
            raise Incomparable("Its outputs have other names or shapes.")

    def outcomes(self, photo: Pixels) -> tuple[Outcome, Outcome]:
        before = _outcome(self.old.predict, photo)
        if self._same_crops and isinstance(before, RefusedError):
            return before, before
        if self._same_crops and isinstance(before, Prediction) and isinstance(self.new, Model):
            return before, _outcome(self.new.judge, before.crop)
        return before, _outcome(self.new.predict, photo)

    @cached_property
    def _same_crops(self) -> bool:
        """Finding and aligning a face takes nearly all of a skin model's time."""
        finders = [model.finder for model in (self.old, self.new) if isinstance(model, Model)]
        return len({(checksum(f.graph.file), checksum(f.quality.file)) for f in finders}) == 1

    def change(self, *outcomes: Outcome) -> Change | None:
        """None where neither model has an answer."""
        match outcomes:
            case Prediction() as old, Prediction() as new:
                return self._of_skin(old, new)
            case NetworkAnswer() as before, NetworkAnswer() as now:
                return now.change_from(before)
            case PhotoError() as first, PhotoError() as second:
                if getattr(first, "reason", None) == getattr(second, "reason", None):
                    return None
                return Change(math.inf, ("another refusal",))
            case (RefusedError(), _) | (_, RefusedError()):
                return Change(math.inf, ("refused by only one",))
        return Change(math.inf, ("an output is not finite",))

    def _of_skin(self, old: Prediction, new: Prediction) -> Change:
        delta_e = float(np.linalg.norm(new.lab - old.lab))
        before, now = (
            each.log_det - threshold_of(model.contract, each.lab[0])
            for each, model in ((old, self.old), (new, self.new))
        )
        best = {ranking and ranking.matches[0].name for ranking in (old.ranking(), new.ranking())}
        tied = delta_e <= _SHADE_TIE and _catalogue(old) == _catalogue(new)
        causes = {
            f"ΔE over {_MOST_DELTA_E}": delta_e > _MOST_DELTA_E,
            "another flag": old.uncertain != new.uncertain and abs(now - before) > _FLAG_TIE,
            "another best shade": len(best) > 1 and not tied,
        }
        return Change.of(delta_e, causes)


def _catalogue(answer: Prediction) -> object:
    return answer.shades and (answer.shades.names, answer.shades.lab.tolist())


def _outcome(answer: Callable[[Any], Prediction | NetworkAnswer], given: Pixels | Crop) -> Outcome:
    try:
        return answer(given)
    except PhotoError as error:
        return error.with_traceback(None)  # which would keep the photo in memory
