"""Several photos or camera frames of one person, and one answer."""

from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from toolkit.domain import combining
from toolkit.domain.colour import Floats
from toolkit.domain.prediction import skin_colour
from toolkit.photos.advice import Advice
from toolkit.photos.align import Pixels
from toolkit.predict.model import Model
from toolkit.predict.prediction import Answer, Prediction
from toolkit_export.base.errors import InputError

MAX_FRAMES = 100  # beyond that, the oldest are forgotten


@dataclass(frozen=True, eq=False, kw_only=True)
class Combined(Answer):
    """The colour of all the frames that were used. `advice` holds what is wrong with every one."""

    frames: int
    left_out: tuple[int, ...]  # by the order in which they were added, from 0
    settled: bool
    disagree: bool  # the frames differ more than one person's do, so the answer is `uncertain`

    def to_json(self) -> dict[str, Any]:
        notes = {"frames": self.frames, "settled": self.settled, "disagree": self.disagree}
        return super().to_json() | notes


class _Frame(NamedTuple):
    number: int
    lab: Floats
    covariance: Floats
    advice: tuple[Advice, ...]
    has_reference: bool


class Session:
    """Keeps each frame's colour and covariance, and none of its pixels."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._frames: deque[_Frame] = deque(maxlen=MAX_FRAMES)
        self._person = 0

    def add(self, frame: Prediction | Path | str | Pixels) -> Combined:
        """The answer so far. A frame that `predict` refuses raises the same error, and is not kept.

        Frames with advice to retake them count only while there are no others. Of the rest, so do
        frames without a known surface. A frame of another `person` starts the session again.
        """
        new = frame if isinstance(frame, Prediction) else self._model.predict(frame)
        if new.colour_id != self._model.colour_id:
            raise InputError(
                "This prediction is of another model than the session's, and their colours are "
                "not comparable. Add the photo itself."
            )
        number = self._frames[-1].number + 1 if self._frames else 0
        if new.person != self._person:
            self._frames.clear()
        self._person = new.person
        self._frames.append(
            _Frame(number, new.lab, new.covariance, new.advice, bool(new.reference))
        )
        sound = [one for one in self._frames if not one.advice] or [*self._frames]
        return self._combine([one for one in sound if one.has_reference] or sound)

    def _combine(self, sound: list[_Frame]) -> Combined:
        contract = self._model.contract
        # Frames of one sheet through one camera repeat its error, whatever the model measured.
        measured = None if sound[0].has_reference else contract.metadata.get("shared_error")
        shared = np.asarray(measured or combining.UNMEASURED).tolist()
        labs = np.stack([frame.lab for frame in sound])
        covariances = np.stack([frame.covariance for frame in sound])
        agrees = combining.agreeing(labs)
        lab, covariance = combining.combine(labs[agrees], covariances[agrees], shared)
        covariance, disagree = combining.widen(lab, covariance, labs, covariances)
        colour = skin_colour(lab, covariance, contract)
        used = [frame for frame, fits in zip(sound, agrees, strict=True) if fits]
        numbers = {frame.number for frame in used}
        return Combined(
            **vars(replace(colour, uncertain=colour.uncertain or disagree)),
            advice=tuple(one for one in Advice if all(one in frame.advice for frame in used)),
            shades=self._model.shades,
            colour_id=self._model.colour_id,
            frames=len(used),
            left_out=tuple(frame.number for frame in self._frames if frame.number not in numbers),
            settled=not (used[0].advice or disagree) and combining.has_settled(labs[agrees], lab),
            disagree=disagree,
        ).with_shade_scores()
