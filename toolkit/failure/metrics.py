"""How well a confidence tells right predictions from wrong ones. Higher means surer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import (
    average_precision_score,
    roc_auc_score,
    roc_curve,
)

from toolkit_export.base.errors import InputError


@dataclass(frozen=True)
class FailureMetrics:
    """All are shares, 0-1. Lower is better for the first, higher for the rest."""

    fpr_at_95_tpr: float  # the errors let through by a threshold that keeps 95% of successes
    aupr_error: float
    aupr_success: float
    auroc: float


def failure_metrics(confidence: ArrayLike, correct: ArrayLike) -> FailureMetrics:
    """Score a confidence against whether each prediction, or each pixel's, was right."""
    score, success = _flat(confidence, correct)
    if success.all() or not success.any():
        raise InputError(
            f"{success.sum()} of {len(success)} predictions are right. Failure prediction can "
            "only be scored where some are right and some are wrong: use more cases."
        )
    fpr, tpr, _ = roc_curve(success, score, drop_intermediate=False)
    return FailureMetrics(
        fpr_at_95_tpr=float(fpr[np.argmax(tpr >= 0.95)]),
        aupr_error=float(average_precision_score(~success, -score)),
        aupr_success=float(average_precision_score(success, score)),
        auroc=float(roc_auc_score(success, score)),
    )


def risk_coverage(
    confidence: ArrayLike, correct: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The share of cases kept and their error rate, at each threshold from the strictest down."""
    score, success = _flat(confidence, correct)
    _, level, cases = np.unique(-score, return_inverse=True, return_counts=True)
    kept = np.cumsum(cases, dtype=np.float64)
    return kept / len(score), np.cumsum(np.bincount(level, ~success), dtype=np.float64) / kept


def _flat(
    confidence: ArrayLike, correct: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    return np.asarray(confidence, np.float64).ravel(), np.asarray(correct, bool).ravel()
