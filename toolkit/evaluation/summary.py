"""A model's figures overall, per skin-tone band and per group. Aggregates only."""

import pandas as pd

from toolkit.domain.figures import FEWEST_PEOPLE, Scores, Summary
from toolkit.evaluation.intervals import auc_estimate, mean_estimates
from toolkit.evaluation.metrics import PERCEPTIBLE

SMALL_GROUPS = "(smaller groups)"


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


def _scores(photos: pd.DataFrame) -> Scores:
    people = photos["person"].cat.codes
    means = mean_estimates(photos.filter(items=list(Scores.model_fields)), people)
    auc = None
    if "probability_close" in photos:
        close = photos["delta_e"].to_numpy() < PERCEPTIBLE
        auc = auc_estimate(photos["probability_close"].to_numpy(), close, people)
    return Scores(photos=len(photos), people=people.nunique(), auc=auc, **means)
