"""What two views of one person must have in common, whatever the label.

Tensors are (2, n, ...): the first views, then the second.
"""

import torch
from torch import Tensor
from torch.nn import functional

AGREEMENT_WEIGHT = 0.2  # nats of likelihood for each unit of ΔE between two labelled views
DOUBT_WEIGHT = 1.0
DOUBT_MARGIN = 2.0  # of log|Σ|, for each unit of `Camera.badness`

STEADINESS_WEIGHT = 16.0
LIGHTNESS_WEIGHT = 0.1
LIGHTNESS_NOISE = 15.0  # L*; beyond it, a photo's apparent lightness pulls no harder


def agreement_loss(mean: Tensor) -> Tensor:
    return AGREEMENT_WEIGHT * _distances(mean).mean()


def doubt_loss(log_det: Tensor, badness: Tensor) -> Tensor:
    """The view in worse light should be the less sure."""
    worse = badness[1] - badness[0]
    shortfall = DOUBT_MARGIN * worse.abs() - worse.sign() * (log_det[1] - log_det[0])
    return DOUBT_WEIGHT * shortfall.relu().mean()


def steadiness_loss(mean: Tensor) -> Tensor:
    """The distance between views as a share of that between people, so a constant cannot win.

    Small shares are squared. Otherwise it pays to give most people one and the same colour.
    """
    lightness = mean[..., 0].mean(0)
    spread = (lightness - lightness.mean()).abs().mean()
    return STEADINESS_WEIGHT * _huber(_distances(mean) / (spread + 0.02), 1)


def lightness_loss(predicted: Tensor, apparent: Tensor, levelled: bool) -> Tensor:
    """People who look lighter mostly are. Unless `levelled`, only differences count; NaN never."""
    known = apparent.isfinite()
    error = (predicted - apparent.nan_to_num()) * known
    if not levelled:
        error = (error - error.sum() / (2 * known.sum()).clamp(min=1)) * known
    return LIGHTNESS_WEIGHT * _huber(error, LIGHTNESS_NOISE)


def _distances(mean: Tensor) -> Tensor:
    distances: Tensor = torch.linalg.vector_norm(mean[0] - mean[1], dim=-1)
    return distances


def _huber(errors: Tensor, knee: float) -> Tensor:
    return functional.huber_loss(errors, torch.zeros_like(errors), delta=knee)
