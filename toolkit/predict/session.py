"""Several photos or camera frames of one person, and one answer."""

import math
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from toolkit.domain import combining
from toolkit.domain.colour import Floats, lab_to_srgb
from toolkit.domain.contract import DET_CEILING, colour_bar
from toolkit.domain.threshold import threshold_of
from toolkit.photos.advice import Advice
from toolkit.photos.align import Pixels
from toolkit.predict.model import Model
from toolkit.predict.prediction import Answer, Prediction

MAX_FRAMES = 100  # beyond that, the oldest are forgotten


@dataclass(frozen=True, eq=False, kw_only=True)
class Combined(Answer):
    """The colour of all the frames that were used. `advice` holds what is wrong with every one."""

    frames: int
    left_out: tuple[int, ...]  # by the order in which they were added, from 0
    settled: bool

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"frames": self.frames, "settled": self.settled}


class _Frame(NamedTuple):
    number: int
    lab: Floats
    covariance: Floats
    advice: tuple[Advice, ...]


class Session:
    """Keeps each frame's colour and covariance, and none of its pixels."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._frames: deque[_Frame] = deque(maxlen=MAX_FRAMES)

    def add(self, frame: Prediction | Path | str | Pixels) -> Combined:
        """The answer so far. A frame that `predict` refuses raises the same error, and is not kept.

        Frames with advice to retake them count only while there are no others.
        """
        new = frame if isinstance(frame, Prediction) else self._model.predict(frame)
        number = self._frames[-1].number + 1 if self._frames else 0
        self._frames.append(_Frame(number, new.lab, new.covariance, new.advice))
        sound = [one for one in self._frames if not one.advice] or [*self._frames]
        agrees = combining.agreeing(np.stack([one.lab for one in sound]))
        return self._combine([one for one, fits in zip(sound, agrees, strict=True) if fits])

    def _combine(self, used: list[_Frame]) -> Combined:
        contract = self._model.contract
        shared = np.asarray(contract.metadata.get("shared_error", combining.UNMEASURED)).tolist()
        labs = np.stack([frame.lab for frame in used])
        lab, covariance = combining.combine(labs, np.stack([f.covariance for f in used]), shared)
        variances, axes = np.linalg.eigh(covariance)
        axis = axes[:, 2] * math.copysign(1, axes[0, 2])
        bar, log_det = colour_bar(lab, axis), float(np.log(variances).sum())
        numbers = {frame.number for frame in used}
        return Combined(
            lab=lab,
            srgb=lab_to_srgb(lab),
            covariance=covariance,
            log_det=log_det,
            det=min(math.exp(log_det), DET_CEILING),
            axis=axis,
            bar_lab=bar,
            bar_srgb=lab_to_srgb(bar),
            uncertain=bool(log_det > threshold_of(contract, lab[0])),
            advice=tuple(one for one in Advice if all(one in frame.advice for frame in used)),
            shades=self._model.shades,
            frames=len(used),
            left_out=tuple(frame.number for frame in self._frames if frame.number not in numbers),
            settled=not used[0].advice and combining.has_settled(labs, lab),
        ).with_shade_scores()
