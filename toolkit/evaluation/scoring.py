"""One row of measures per photo: everything else in an evaluation averages or plots this table."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toolkit.domain.bands import BANDS, band_of
from toolkit.domain.bar import colour_bar
from toolkit.domain.colour import Floats, sigma_along
from toolkit.evaluation import metrics


@dataclass(frozen=True)
class Predictions:
    """What a model says of N photos; a part that the model lacks is None."""

    mean: Floats  # (N, 3)
    covariance: Floats | None = None  # (N, 3, 3), calibrated
    uncertain: NDArray[np.bool_] | None = None
    confidence: Floats | None = None  # (N,), trust in the likeliest band


@dataclass(frozen=True)
class Truth:
    """What is known of the same N photos."""

    lab: Floats  # (N, 3)
    people: NDArray[np.object_]
    groups: NDArray[np.object_] | None = None  # missing or empty where a photo has no group
    shades: Floats | None = None  # (K, 3), the catalogue
    best_shade: NDArray[np.intp] | None = None  # index into `shades`, or -1 where none was chosen


@dataclass(frozen=True)
class Scored:
    """A model's predictions, and per photo its `person`, `band`, `group` and measures."""

    predictions: Predictions
    photos: pd.DataFrame
    bar_length: float | None = None  # of a bundle with a fixed colour bar


def score(truth: Truth, predictions: Predictions, bar_length: float | None = None) -> Scored:
    """Take every measure that this model and this truth allow."""
    error = truth.lab - predictions.mean
    columns = {
        "delta_e": np.linalg.norm(error, axis=1),
        "delta_e2000": metrics.delta_e2000(truth.lab, predictions.mean),
        "lightness_bias": -error[:, 0],
    }
    if predictions.covariance is not None:
        columns |= _gaussian_columns(error, predictions.covariance)
        columns |= _bar_columns(truth.lab, predictions.mean, predictions.covariance, bar_length)
    if predictions.uncertain is not None:
        columns["flagged"] = predictions.uncertain.astype(float)
    if truth.shades is not None:
        nearest = metrics.nearest_shade(truth.lab, truth.shades)
        rank = metrics.shade_rank(predictions.mean, None, truth.shades, nearest)
        columns["nearest_in_first_3"] = (rank <= 3).astype(float)
    photos = _describe_photos(truth).assign(**columns)
    if truth.shades is not None and truth.best_shade is not None:
        photos = photos.join(_shade_columns(predictions, truth.shades, truth.best_shade))
    return Scored(predictions, photos, bar_length)


def _describe_photos(truth: Truth) -> pd.DataFrame:
    groups = pd.Series(truth.groups, index=range(len(truth.lab)), dtype=object)
    return pd.DataFrame(
        {
            "person": pd.Categorical(truth.people),
            "band": pd.Categorical.from_codes(band_of(truth.lab), pd.Index(BANDS)),
            "group": pd.Categorical(groups.mask(groups == "")),
        }
    )


def _gaussian_columns(error: Floats, covariance: Floats) -> dict[str, Floats]:
    columns = {
        "log_likelihood": metrics.log_density(error, covariance),
        "log_det": np.linalg.slogdet(covariance).logabsdet,
        "probability_close": metrics.probability_within(covariance),
    }
    for percent in (50, 90, 95):
        inside = metrics.inside_ellipsoid(error, covariance, percent / 100)
        columns[f"coverage_{percent}"] = inside.astype(float)
    doubts = {"det": columns["log_det"], "eq10": -columns["probability_close"]}
    for (name, doubt), percent in product(doubts.items(), (25, 50, 75)):
        kept = doubt <= np.percentile(doubt, percent)
        columns[f"surest_{percent}_by_{name}"] = np.where(
            kept, np.linalg.norm(error, axis=1), np.nan
        )
    return columns


def _bar_columns(
    lab: Floats, mean: Floats, covariance: Floats, length: float | None
) -> dict[str, Floats]:
    axis = metrics.main_axis(covariance)
    if axis is None:
        return {}
    bars = colour_bar(mean, axis, sigma_along(axis, covariance), length)
    return {
        "angle": metrics.angle_error(lab - mean, axis),
        "bar_error": metrics.bar_error(lab, bars),
        "bar_reaches": metrics.bar_reaches(lab, bars, axis).astype(float),
    }


def _shade_columns(
    predictions: Predictions, shades: Floats, best_shade: NDArray[np.intp]
) -> pd.DataFrame:
    chosen = np.flatnonzero(best_shade >= 0)
    mean, best = predictions.mean[chosen], best_shade[chosen]
    error = shades[best] - mean
    columns = {
        "shade_delta_e": np.linalg.norm(error, axis=1),
        "rank_by_distance": metrics.shade_rank(mean, None, shades, best),
    }
    if predictions.covariance is not None:
        covariance = predictions.covariance[chosen]
        columns["shade_log_likelihood"] = metrics.log_density(error, covariance)
        columns["rank_by_likelihood"] = metrics.shade_rank(mean, covariance, shades, best)
    rank = columns["rank_by_distance"]  # as an app ranks them
    return pd.DataFrame(columns | {"best_in_first_3": (rank <= 3).astype(float)}, index=chosen)
