"""What the model says about a person: the colour, the shades, and notes on the photo."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from toolkit.data.ranking import Ranking, rank
from toolkit.data.shades import Shades
from toolkit.domain.prediction import SkinColour
from toolkit.photos.advice import Advice
from toolkit.photos.crop import Crop
from toolkit.photos.reference import Reference


@dataclass(frozen=True, eq=False, kw_only=True)
class Answer(SkinColour):
    """What one photo's prediction and several frames' combined answer have in common."""

    colour_id: str = ""  # colours are comparable only where this is the same
    advice: tuple[Advice, ...] = ()  # reasons to retake the photo
    shades: Shades | None = field(default=None, repr=False)

    def ranking(self, slider_position: float = 0.0) -> Ranking | None:
        """The shades, nearest first, for a slider from -1 to 1; None without a catalogue."""
        return None if self.shades is None else rank(self, self.shades, slider_position)

    def with_shade_scores(self) -> Self:
        """With `shade_score` filled in, if there is a catalogue that no model file scored."""
        if self.shade_score is not None or not (ranking := self.ranking()):
            return self
        matches = sorted(ranking.matches, key=lambda match: match.index)
        return replace(self, shade_score=np.array([match.score for match in matches]))

    def to_json(self) -> dict[str, Any]:
        """The outputs by name, then the notes, as plain lists and numbers."""
        fields = {
            name: np.asarray(value).tolist()
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray | float)
        }
        fields |= {"uncertain": int(self.uncertain), "advice": [*map(str, self.advice)]}
        fields["colour_id"] = self.colour_id
        if ranking := self.ranking():
            fields["best_shade"] = ranking.matches[0].name
            if columns := ranking.matches[0].columns:
                fields["best_shade_columns"] = columns
        if self.shades and self.shades.web_colours:
            fields["web_colours"] = True
        return fields


@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction(Answer):
    """The colour of the largest face in one photo."""

    crop: Crop = field(repr=False)
    reference: Reference | None = None  # the known surface that corrected the colour
    person: int = 0  # `follow` counts up from 1, whenever the face may be somebody else's

    def to_json(self) -> dict[str, Any]:
        eyes = [[eye.real, eye.imag] for eye in self.crop.face.eyes]
        notes = {"eyes": eyes, "faces_found": self.crop.faces_found}
        surface = {"reference": asdict(self.reference)} if self.reference else {}
        return super().to_json() | notes | surface
