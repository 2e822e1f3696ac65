"""What the model says about one photo."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolkit.data.bands import BANDS
from toolkit.data.ranking import Ranking, rank
from toolkit.data.shades import Shades
from toolkit.photos.advice import Advice
from toolkit.photos.crop import Crop

Values = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Prediction:
    """The contract's outputs for the largest face, and what was seen on the way."""

    lab: Values  # (3,)
    srgb: Values  # (3,), 0-1
    covariance: Values  # (3, 3)
    log_det: float
    det: float
    axis: Values  # (3,)
    bar_lab: Values  # (11, 3)
    bar_srgb: Values  # (11, 3), 0-1
    uncertain: bool
    crop: Crop = field(repr=False)
    advice: tuple[Advice, ...] = ()  # reasons to retake the photo
    shades: Shades | None = field(default=None, repr=False)
    shade_score: Values | None = None  # (K,), in the order of `shades`
    band_probability: Values | None = None  # (6,)
    confidence: float | None = None

    @property
    def hex(self) -> str:
        """The colour for display, such as "#c68e6f"."""
        return hex_colour(self.srgb)

    @property
    def sigma(self) -> float:
        """The standard deviation along `axis`, in ΔE."""
        return float(np.sqrt(self.axis @ self.covariance @ self.axis))

    @property
    def band(self) -> str | None:
        """The likeliest skin-tone band, where the model has a confidence head."""
        return None if self.band_probability is None else BANDS[self.band_probability.argmax()]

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
        notes = {"faces_found": self.crop.faces_found, "advice": [*map(str, self.advice)]}
        ranking = self.ranking()
        best: dict[str, Any] = {} if ranking is None else {"best_shade": ranking.matches[0].name}
        if self.shades and self.shades.web_colours:
            best["web_colours"] = True
        return outputs | {"uncertain": int(self.uncertain)} | notes | best


def hex_colour(srgb: Values) -> str:
    """An sRGB colour, 0-1, as "#rrggbb"."""
    return "#" + bytes(np.rint(255 * srgb.clip(0, 1)).astype(np.uint8)).hex()
