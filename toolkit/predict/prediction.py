"""What the model says about one photo."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from toolkit.data.ranking import Ranking, rank
from toolkit.data.shades import Shades
from toolkit.domain.prediction import SkinColour
from toolkit.photos.advice import Advice
from toolkit.photos.crop import Crop


@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction(SkinColour):
    """The colour of the largest face, and what was seen on the way."""

    crop: Crop = field(repr=False)
    advice: tuple[Advice, ...] = ()  # reasons to retake the photo
    shades: Shades | None = field(default=None, repr=False)

    def ranking(self, slider_position: float = 0.0) -> Ranking | None:
        """The shades by likelihood, with the slider from -1 to 1; None without a catalogue."""
        return None if self.shades is None else rank(self, self.shades, slider_position)

    def to_json(self) -> dict[str, Any]:
        """The outputs by name, then the notes on the photo, as plain lists and numbers."""
        outputs = {
            name: np.asarray(value).tolist()
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray | float)
        }
        notes = {
            "eyes": [[eye.real, eye.imag] for eye in self.crop.face.eyes],
            "faces_found": self.crop.faces_found,
            "advice": [*map(str, self.advice)],
        }
        ranking = self.ranking()
        best: dict[str, Any] = {} if ranking is None else {"best_shade": ranking.matches[0].name}
        if self.shades and self.shades.web_colours:
            best["web_colours"] = True
        return outputs | {"uncertain": int(self.uncertain)} | notes | best
