import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from toolkit.domain.bands import band_of
from toolkit.evaluation.scoring import Predictions, Truth, score
from toolkit.evaluation.wrong_bands import rank_predictors


def test_scores_are_ranked_by_how_well_they_warn_of_a_wrong_band():
    random = np.random.default_rng(0)
    mean = np.column_stack([random.uniform(35, 75, 3000), np.full(3000, 10), np.full(3000, 15)])
    sigma = random.uniform(0.3, 1, 3000)
    lab = mean + sigma[:, None] * random.normal(size=mean.shape)
    right = band_of(lab) == band_of(mean)
    model = Predictions(mean, sigma[:, None, None] ** 2 * np.eye(3), confidence=1.0 * right)
    found = rank_predictors(score(Truth(lab, (np.arange(3000) // 10).astype(object)), model))
    assert found.share.value == pytest.approx(1 - right.mean())
    assert list(found.predictors) == ["confidence", "maximum class probability", "|Σ|"]
    oracle, probability, determinant = found.predictors.values()
    assert (oracle.auroc.value, oracle.aupr_error, oracle.fpr_at_95_tpr) == (1, 1, 0)
    assert determinant.auroc.value == pytest.approx(roc_auc_score(right, -sigma), abs=0.005)
    assert probability.auroc.low > determinant.auroc.high


def test_nothing_is_ranked_when_no_band_is_wrong():
    lab = np.tile([30.0, 10, 14], (6, 1))
    model = Predictions(lab, np.tile(np.eye(3), (6, 1, 1)))
    found = rank_predictors(score(Truth(lab, np.arange(6).astype(object)), model))
    assert (found.share.value, found.predictors) == (0, {})
