"""95% confidence intervals that resample people, since photos of one person err together."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toolkit.domain.colour import Floats
from toolkit.domain.figures import FEWEST_PEOPLE, Estimate

RESAMPLES = 1000


def mean_estimates(values: pd.DataFrame, people: pd.Series) -> dict[str, Estimate]:
    """The mean over photos of each column. NaN marks a photo that a column does not apply to."""
    values = values.dropna(axis="columns", how="all")
    by_person = values.groupby(people.to_numpy())
    sums, counts = by_person.sum().to_numpy(float), by_person.count().to_numpy(float)
    return dict(zip(values.columns, ratio_estimates(sums, counts), strict=True))


def ratio_estimates(sums: Floats, counts: Floats) -> list[Estimate]:
    """Each column's total of `sums` over its total of `counts`. Both have a row for each person."""
    with np.errstate(invalid="ignore"):  # a resample may hold nobody that a column applies to
        resampled = np.concatenate([draws @ sums / (draws @ counts) for draws in _draws(len(sums))])
    ratios = sums.sum(axis=0) / counts.sum(axis=0)
    behind = np.count_nonzero(counts, axis=0)
    return [_estimate(*column) for column in zip(ratios, resampled.T, behind, strict=True)]


def statistic_estimate(statistic: Callable[[Floats], float], people: Floats) -> Estimate | None:
    """Any statistic of a table with a row for each person, or None where that gives NaN."""
    if np.isnan(value := statistic(people)):
        return None
    counts = (row.astype(np.intp) for draws in _draws(len(people)) for row in draws)
    resampled = np.array([statistic(people.repeat(count, axis=0)) for count in counts])
    return _estimate(value, resampled, len(people))


def auc_estimate(score: Floats, positive: NDArray[np.bool_], people: pd.Series) -> Estimate | None:
    """The area under the ROC curve, or None unless there are positives and negatives."""
    if positive.all() or not positive.any():
        return None
    person, names = pd.factorize(people.to_numpy(), sort=True)
    order = np.argsort(score[~positive])
    negatives, negative_person = score[~positive][order], person[~positive][order]
    below = np.searchsorted(negatives, score[positive], side="left")
    not_above = np.searchsorted(negatives, score[positive], side="right")
    positive_person = person[positive]

    def area(weights: Floats) -> float:
        passed = np.concatenate([[0], np.cumsum(weights[negative_person])])
        hits = weights[positive_person]
        return float(hits @ (passed[below] + passed[not_above]) / (2 * hits.sum() * passed[-1]))

    with np.errstate(invalid="ignore"):  # a resample may hold no positive
        resampled = np.array([area(row) for draws in _draws(len(names)) for row in draws])
    behind = min(len(np.unique(positive_person)), len(np.unique(negative_person)))
    return _estimate(area(np.ones(len(names))), resampled, behind)


def _draws(people: int) -> Iterator[Floats]:
    """How often each person is drawn in each resample, a few rows at a time."""
    random = np.random.default_rng(0)
    step = max(1, 1_000_000 // people)
    for start in range(0, RESAMPLES, step):
        rows = min(step, RESAMPLES - start)
        drawn = random.integers(people, size=(rows, people)) + people * np.arange(rows)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _estimate(value: float, resampled: Floats, people: int) -> Estimate:
    if people < FEWEST_PEOPLE:
        return Estimate(value=value)
    low, high = np.percentile(resampled[~np.isnan(resampled)], [2.5, 97.5])
    return Estimate(value=value, low=low, high=high)
