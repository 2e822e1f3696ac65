"""Bend the threshold along predicted L*, so that large errors are flagged alike in all skin."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq, least_squares
from scipy.special import expit
from sklearn.linear_model import Ridge

from toolkit.domain.colour import Floats
from toolkit.domain.threshold import Offsets

LARGE_ERROR = 5.0  # ΔE
LIGHTNESS_EDGES = (40.0, 50.0, 60.0)  # of the bands of true L*

_KNOTS = (0.02, 0.25, 0.5, 0.75, 0.98)  # shares of the range of predicted L*
_STEEPEST = 0.3  # log_det per L*; any steeper, and rounding L* would flip flags in exported files
_LIKELY_SLOPE = 0.3  # σ of the prior on log_det's trend, per L*
_LIKELY_BEND = 0.06  # σ of the prior on a slope's departure from that trend, in spreads per L*
_ALIKE = 0.2  # the correlation assumed between the flags of one person's photos
_SOFTNESS = (0.5, 0.2)  # of the step, in turn, in spreads of log_det about its trend


def fair_offsets(
    lab: Floats, predicted: Floats, log_det: Floats, people: NDArray[np.object_], flag_rate: float
) -> Offsets:
    """The curve under which each band has the same share of its large errors flagged.

    Bands are of the true L*, which the graph never knows and predictions shrink towards the
    middle, so the whole curve is fitted at once. A band counts by the people behind its errors,
    against a prior that the curve follows log_det's own trend, which few people suffice to find.
    """
    lightness = predicted[:, 0]
    large = np.linalg.norm(lab - predicted, axis=1) > LARGE_ERROR
    bands, band = np.unique(np.digitize(lab[large, 0], LIGHTNESS_EDGES), return_inverse=True)
    # Whole numbers are exact in half precision.
    knots = np.unique(np.round(lightness.min() + np.ptp(lightness) * np.array(_KNOTS)))
    if len(bands) < 2 or len(knots) < 2 or np.ptp(log_det) < 1e-6:
        return ()
    errors = pd.Series(band).groupby([band, people[large]]).size()
    evidence = (errors / (1 + _ALIKE * (errors - 1))).groupby(level=0).sum().to_numpy()

    ramps = np.clip(lightness[:, None] - knots[:-1], 0, np.diff(knots))
    ramps -= ramps.mean(axis=0)
    trend = _trend(ramps, log_det, people)
    spread = max((log_det - ramps @ trend).std(), 1e-6)

    def misfit(slopes: Floats, softness: float) -> Floats:
        flags = _soft_flags((log_det - ramps @ slopes) / (softness * spread), flag_rate)[large]
        caught = np.bincount(band, flags) / np.bincount(band)
        # On this scale a share's standard error is 1 / sqrt(evidence), whatever the share.
        angle = 2 * np.arcsin(np.sqrt(caught.clip(1e-6, 1 - 1e-6)))
        unfairness = (angle - np.average(angle, weights=evidence)) * np.sqrt(evidence)
        return np.concatenate([unfairness, (slopes - trend) / (_LIKELY_BEND * spread)])

    slopes = trend
    for softness in _SOFTNESS:
        slopes = least_squares(misfit, slopes, bounds=(-_STEEPEST, _STEEPEST), args=(softness,)).x
    heights = np.concatenate([[0], np.cumsum(slopes * np.diff(knots))])
    offsets = heights - np.interp(lightness, knots, heights).mean()
    return tuple(zip(knots.tolist(), offsets.round(3).tolist(), strict=True))


def _trend(ramps: Floats, log_det: Floats, people: NDArray[np.object_]) -> Floats:
    """The slopes of log_det itself, shrunk towards flat. Each person counts once."""
    person = pd.factorize(people)[0]
    weight = 1 / np.bincount(person)[person]
    ridge = Ridge(alpha=log_det.var() / _LIKELY_SLOPE**2).fit(ramps, log_det, weight)
    return np.asarray(ridge.coef_.clip(-_STEEPEST, _STEEPEST))


def _soft_flags(score: Floats, flag_rate: float) -> Floats:
    """A smooth step in `score`, placed so that its mean is `flag_rate`."""
    low, high = score.min() - 800, score.max() + 800  # where the step is exactly 1, and 0
    level = brentq(lambda level: expit(score - level).mean() - flag_rate, low, high)
    return np.asarray(expit(score - level))
