"""Orders a shade catalogue for a prediction, as the Swift package and the Gradle module do."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from toolkit.data.shades import Shades
from toolkit.domain.bar import colour_at
from toolkit.domain.colour import Floats, cholesky
from toolkit.domain.prediction import SkinColour
from toolkit_export.base.errors import InputError

# A shade is close when it is plausible, or too near to look different. The upper limit keeps
# a very unsure prediction from finding the whole catalogue close.
PLAUSIBLE = 11.345  # squared Mahalanobis distance: the 99th percentile of χ² with 3 degrees
ALWAYS_CLOSE = 2.0  # ΔE
NEVER_CLOSE = 10.0  # ΔE

# The best match's neighbours are about as deep as it is, and differ from it in hue.
SAME_DEPTH = 2.5  # L*, at most
OTHER_HUE = 3.0  # degrees, at least


@dataclass(frozen=True)
class Match:
    name: str
    index: int  # in the catalogue
    score: float  # log density around the slider's colour
    delta_e: float  # to the slider's colour
    close: bool
    columns: dict[str, str] = field(default_factory=dict, hash=False)  # the catalogue's others


@dataclass(frozen=True)
class Ranking:
    lab: tuple[float, ...]  # the slider's colour
    matches: tuple[Match, ...]  # nearest first; ties keep the catalogue's order
    warmer: Match | None = None  # the nearest of the best match's yellower neighbours
    cooler: Match | None = None  # and of its pinker ones

    @property
    def nothing_close(self) -> bool:
        return not any(match.close for match in self.matches)


def plausibility(offsets: Floats, covariance: ArrayLike) -> tuple[Floats, Floats]:
    """Of errors, (N, 3): their squared Mahalanobis distances, and their log densities."""
    lower = cholesky(np.array(covariance, dtype=np.float64))
    squared = np.square(np.linalg.solve(lower, offsets.T)).sum(axis=0)
    return squared, -squared / 2 - np.log(np.diag(lower)).sum() - 1.5 * math.log(2 * math.pi)


def rank(prediction: SkinColour, shades: Shades, slider_position: float = 0.0) -> Ranking:
    """Order `shades` by their distance from the slider's colour.

    That is also the order of their expected squared distance from the skin, whatever Σ is. The
    slider runs along the colour bar from -1 to 1, and 0 is the prediction itself.
    """
    if not -1 <= slider_position <= 1:
        raise InputError(f"The slider's position is {slider_position}; give one from -1 to 1.")
    centre = colour_at(np.array(prediction.bar_lab, dtype=np.float64), slider_position)
    colours = np.reshape(shades.lab, (-1, 3))
    offsets = colours - centre
    squared, scores = plausibility(offsets, prediction.covariance)
    delta_e = np.linalg.norm(offsets, axis=1)
    close = (delta_e <= ALWAYS_CLOSE) | ((squared <= PLAUSIBLE) & (delta_e <= NEVER_CLOSE))
    matches = tuple(
        Match(
            shades.names[i],
            i,
            float(scores[i]),
            float(delta_e[i]),
            bool(close[i]),
            shades.columns_of(i),
        )
        for i in np.argsort(delta_e, kind="stable").tolist()
    )
    lightness, hue = colours[:, 0], np.degrees(np.arctan2(colours[:, 2], colours[:, 1]))

    def is_neighbour(index: int, side: int) -> bool:
        best = matches[0].index
        as_deep = abs(lightness[index] - lightness[best]) <= SAME_DEPTH
        return bool(as_deep and side * (hue[index] - hue[best]) >= OTHER_HUE)

    warmer, cooler = (
        next((match for match in matches if is_neighbour(match.index, side)), None)
        for side in (1, -1)
    )
    return Ranking(tuple(centre.tolist()), matches, warmer, cooler)
