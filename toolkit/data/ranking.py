"""Orders a shade catalogue for a prediction, as the Swift package and the Gradle module do."""

import math
from dataclasses import dataclass

import numpy as np

from export.base.errors import InputError
from toolkit.data.shades import Shades
from toolkit.domain.colour import cholesky
from toolkit.domain.contract import BAR_LENGTH
from toolkit.domain.prediction import SkinColour

# A shade is close when it is plausible, or too near to look different. The upper limit keeps
# a very unsure prediction from finding the whole catalogue close.
PLAUSIBLE = 11.345  # squared Mahalanobis distance: the 99th percentile of χ² with 3 degrees
ALWAYS_CLOSE = 2.0  # ΔE
NEVER_CLOSE = 10.0  # ΔE


@dataclass(frozen=True)
class Match:
    name: str
    index: int  # in the catalogue
    score: float  # log density around the slider's colour
    delta_e: float  # to the slider's colour
    close: bool


@dataclass(frozen=True)
class Ranking:
    lab: tuple[float, ...]  # the slider's colour
    matches: tuple[Match, ...]  # likeliest first; ties keep the catalogue's order

    @property
    def nothing_close(self) -> bool:
        return not any(match.close for match in self.matches)


def rank(prediction: SkinColour, shades: Shades, slider_position: float = 0.0) -> Ranking:
    """Order `shades` by likelihood around the slider's colour.

    The slider runs along the colour bar from -1 to 1, and 0 is the prediction itself.
    """
    if not -1 <= slider_position <= 1:
        raise InputError(f"The slider's position is {slider_position}; give one from -1 to 1.")
    mean, axis = np.array([prediction.lab, prediction.axis], dtype=np.float64)
    centre = mean + slider_position * BAR_LENGTH / 2 * axis
    offsets = np.reshape(shades.lab, (-1, 3)) - centre
    lower = cholesky(np.array(prediction.covariance, dtype=np.float64))
    squared = np.square(np.linalg.solve(lower, offsets.T)).sum(axis=0)
    scores = -squared / 2 - np.log(np.diag(lower)).sum() - 1.5 * math.log(2 * math.pi)
    delta_e = np.linalg.norm(offsets, axis=1)
    close = (delta_e <= ALWAYS_CLOSE) | ((squared <= PLAUSIBLE) & (delta_e <= NEVER_CLOSE))
    matches = (
        Match(shades.names[i], i, float(scores[i]), float(delta_e[i]), bool(close[i]))
        for i in np.argsort(-scores, kind="stable").tolist()
    )
    return Ranking(tuple(centre.tolist()), tuple(matches))
