import numpy as np
import pytest

from toolkit.failure.metrics import failure_metrics, risk_coverage
from toolkit_export.base.errors import InputError


def test_metrics_match_their_definitions():
    rng = np.random.default_rng(0)
    correct = np.arange(250) < 200
    confidence = rng.normal(1.5 * correct)
    right, wrong = confidence[correct], confidence[~correct]
    found = failure_metrics(confidence, correct)
    assert found.fpr_at_95_tpr == (wrong >= np.sort(right)[10]).mean()
    assert found.auroc == pytest.approx((right[:, None] > wrong).mean())
    precision = [correct[confidence >= level].mean() for level in right]
    assert found.aupr_success == pytest.approx(np.mean(precision))
    precision = [(~correct)[confidence <= level].mean() for level in wrong]
    assert found.aupr_error == pytest.approx(np.mean(precision))


def test_risk_coverage_keeps_tied_cases_together():
    coverage, risk = risk_coverage([0.2, 0.9, 0.5, 0.5], [False, True, True, False])
    assert coverage.tolist() == [0.25, 0.75, 1]
    assert risk.tolist() == pytest.approx([0, 1 / 3, 1 / 2])


def test_a_set_without_errors_cannot_be_scored():
    with pytest.raises(InputError, match="2 of 2 predictions are right"):
        failure_metrics([0.1, 0.9], [True, True])
