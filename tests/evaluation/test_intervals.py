import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from toolkit.domain.figures import Estimate
from toolkit.evaluation.intervals import auc_estimate, mean_estimates


def test_more_photos_of_the_same_people_do_not_narrow_an_interval():
    values = np.random.default_rng(0).normal(5, 2, 200)
    people = pd.Series(np.repeat(np.arange(200), 16))
    found = mean_estimates(pd.DataFrame({"x": np.repeat(values, 16)}), people)["x"]
    assert found.value == pytest.approx(values.mean())
    assert found.high - found.low == pytest.approx(2 * 1.96 * values.std() / 200**0.5, rel=0.1)


def test_a_measure_is_averaged_only_where_it_applies():
    values = pd.DataFrame({"some": [1, 3, *[np.nan] * 8], "none": np.nan})
    assert mean_estimates(values, pd.Series(range(10))) == {"some": Estimate(value=2)}


def test_the_auc_and_its_interval_are_scikit_learns():
    random = np.random.default_rng(1)
    positive, people = random.random(300) < 0.3, np.repeat(np.arange(100), 3)
    score = (random.normal(size=300) + positive).round(1)  # rounded, so that there are ties
    found = auc_estimate(score, positive, pd.Series(people))
    weights = random.multinomial(100, [0.01] * 100, size=400)[:, people]
    resampled = [roc_auc_score(positive, score, sample_weight=row) for row in weights]
    assert found.value == pytest.approx(roc_auc_score(positive, score))
    assert [found.low, found.high] == pytest.approx(
        np.percentile(resampled, [2.5, 97.5]), abs=0.015
    )


def test_there_is_no_auc_without_both_outcomes():
    assert auc_estimate(np.arange(9.0), np.zeros(9, bool), pd.Series(range(9))) is None


def test_an_estimate_formats_like_a_number():
    assert f"{Estimate(value=0.9, low=0.871, high=0.93):.0%}" == "90% (87% to 93%)"
    assert f"{Estimate(value=3.541):.2f}" == "3.54"
