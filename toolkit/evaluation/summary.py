"""A model's figures overall, per skin-tone band and per group. Aggregates only."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict

from toolkit.evaluation.intervals import FEWEST_PEOPLE, Estimate, auc_estimate, mean_estimates
from toolkit.evaluation.metrics import PERCEPTIBLE, Floats
from toolkit.evaluation.scoring import Predictions, Truth, score

SMALL_GROUPS = "(smaller groups)"


class Scores(BaseModel):
    """Means over a set of photos; None where the model or the data does not allow a measure."""

    model_config = ConfigDict(frozen=True)

    photos: int
    people: int
    delta_e: Estimate  # CIE76
    delta_e2000: Estimate
    lightness_bias: Estimate  # predicted minus measured L*
    log_likelihood: Estimate | None = None
    auc: Estimate | None = None  # of equation 10 as a predictor of ΔE < 1; 0-1
    angle: Estimate | None = None  # degrees
    coverage_50: Estimate | None = None  # 0-1, as are the next three
    coverage_90: Estimate | None = None
    coverage_95: Estimate | None = None
    flagged: Estimate | None = None
    bar_error: Estimate | None = None  # ΔE after the best move along the bar
    # Error against recall: the ΔE of those photos that are among the surest 25, 50 and 75% of all,
    # by |Σ| and by equation 10. Every band and group has the same thresholds, as in an app.
    surest_25_by_det: Estimate | None = None
    surest_50_by_det: Estimate | None = None
    surest_75_by_det: Estimate | None = None
    surest_25_by_eq10: Estimate | None = None
    surest_50_by_eq10: Estimate | None = None
    surest_75_by_eq10: Estimate | None = None
    shade_delta_e: Estimate | None = None  # this and the rest: of the manifest's `best_shade`
    shade_log_likelihood: Estimate | None = None
    rank_by_likelihood: Estimate | None = None
    rank_by_distance: Estimate | None = None


class Summary(BaseModel):
    """Bands are those of the measured colour, light to dark; one with no photos is absent."""

    model_config = ConfigDict(frozen=True)

    overall: Scores
    bands: dict[str, Scores]
    groups: dict[str, Scores]


def summarise(photos: pd.DataFrame) -> Summary:
    """Average the `photos` of a scored model."""
    return Summary(
        overall=_scores(photos),
        bands={str(band): _scores(part) for band, part in photos.groupby("band", observed=True)},
        groups={group: _scores(part) for group, part in by_group(photos).items()},
    )


def by_group(photos: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each `group`, leaving out those that have none.

    Groups of fewer than five people are pooled, since the name of one could identify a person.
    """
    if "group" not in photos:
        return {}
    named = photos[photos["group"].notna() & (photos["group"] != "")]
    groups = named["group"].astype(object)
    size = named["person"].groupby(groups).transform("nunique")
    pooled = groups.mask(size < FEWEST_PEOPLE, SMALL_GROUPS)
    return {str(group): part for group, part in named.groupby(pooled)}


def held_out_summary(
    lab: Floats,
    mean: Floats,
    covariance: Floats | None,
    uncertain: ArrayLike | None,
    people: ArrayLike,
    groups: ArrayLike | None = None,
) -> Summary:
    """The figures that travel in a checkpoint and its model card."""
    named = None if groups is None else np.asarray(groups, dtype=object)
    truth = Truth(np.asarray(lab, dtype=float), np.asarray(people, dtype=object), named)
    flags = None if uncertain is None else np.asarray(uncertain, dtype=bool).reshape(-1)
    return summarise(score(truth, Predictions(mean, covariance, flags)).photos)


def _scores(photos: pd.DataFrame) -> Scores:
    people = photos["person"].cat.codes
    means = mean_estimates(photos.filter(items=list(Scores.model_fields)), people)
    auc = None
    if "probability_close" in photos:
        close = photos["delta_e"].to_numpy() < PERCEPTIBLE
        auc = auc_estimate(photos["probability_close"].to_numpy(), close, people)
    return Scores(photos=len(photos), people=people.nunique(), auc=auc, **means)
