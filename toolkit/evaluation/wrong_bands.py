"""Which score best warns that the likeliest skin-tone band is the wrong one."""

import pandas as pd
import torch

from toolkit.evaluation.intervals import auc_estimate, mean_estimates
from toolkit.evaluation.results import FailureScore, WrongBands
from toolkit.evaluation.scoring import Scored
from toolkit.failure.metrics import failure_metrics
from toolkit.network.band_probability import BandProbability


def rank_predictors(scored: Scored) -> WrongBands | None:
    """None without a covariance. Predictors can be ranked only if some bands are wrong, not all."""
    model, photos = scored.predictions, scored.photos
    if model.covariance is None:
        return None
    gaussians = (torch.from_numpy(x).float() for x in (model.mean, model.covariance.reshape(-1, 9)))
    probability = BandProbability()(*gaussians).double().numpy()
    right = probability.argmax(axis=1) == photos["band"].cat.codes.to_numpy()
    trust = {
        "confidence": model.confidence,
        "maximum class probability": probability.max(axis=1),
        "|Σ|": -photos["log_det"].to_numpy(),
    }
    people = photos["person"].cat.codes
    predictors = {}
    for name, values in trust.items():
        if values is not None and (auroc := auc_estimate(values, right, people)):
            figures = vars(failure_metrics(values, right)) | {"auroc": auroc}  # with its interval
            predictors[name] = FailureScore.model_validate(figures)
    return WrongBands(
        share=mean_estimates(pd.DataFrame({"wrong": 1.0 - right}), people)["wrong"],
        predictors=dict(sorted(predictors.items(), key=lambda item: -item[1].auroc.value)),
    )
