"""Fit a network to a confidence target, and keep its best epoch on validation data."""

import copy
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from toolkit.failure.metrics import failure_metrics
from toolkit_export.base.console import track


class Lesson(NamedTuple):
    """A batch of inputs, the confidence wanted, and where the classifier was right.

    The target is NaN at a pixel with no label.
    """

    inputs: Tensor
    target: Tensor
    correct: Tensor


Lessons = Callable[[], Iterable[Lesson]]  # one epoch's
Loss = Callable[..., Tensor]  # one of `torch.nn.functional`
# The first ranks errors best; the second gives values that are closest to the target.
Merit = Literal["aupr-error", "squared-error"]


def fit_confidence(
    network: nn.Module,
    training: Lessons,
    validation: Lessons,
    *,
    epochs: int,
    learning_rate: float,
    loss: Loss = functional.mse_loss,
    choose_by: Merit = "aupr-error",
    to_beat: float = float("-inf"),
) -> float:
    """Keep the epoch that does best on validation data, and return its merit: higher is better.

    The starting weights stay if no epoch does better than `to_beat`. The network is in evaluation
    mode throughout: dropout is off, and batch statistics do not move.
    """
    network.eval()
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
    best = copy.deepcopy(network.state_dict())
    for _ in track(range(epochs), "Learning confidence"):
        for inputs, target, _correct in training():
            optimiser.zero_grad()
            _loss_where_known(loss, _predict(network, inputs, target), target).backward()
            optimiser.step()
        if (merit := _merit(network, validation(), choose_by)) > to_beat:
            to_beat, best = merit, copy.deepcopy(network.state_dict())
    network.load_state_dict(best)
    return to_beat


def resized(confidence: Tensor, size: torch.Size) -> Tensor:
    """A map (N, 1, h, w) at the size (H, W) of the prediction. Cases have no size, and pass."""
    if confidence.shape[2:] == size:
        return confidence
    return functional.interpolate(confidence, size, mode="bilinear")


def _predict(network: nn.Module, inputs: Tensor, like: Tensor) -> Tensor:
    return resized(network(inputs), like.shape[1:]).squeeze(1)


def _loss_where_known(loss: Loss, confidence: Tensor, target: Tensor) -> Tensor:
    """Weighted, because selecting the known cases would make every step wait for a GPU."""
    known = ~target.isnan()
    each = loss(confidence, target.nan_to_num(), reduction="none")
    return (each * known).sum() / known.sum().clamp(min=1)


@torch.no_grad()
def _merit(network: nn.Module, lessons: Iterable[Lesson], choose_by: Merit) -> float:
    parts = []
    for inputs, target, correct in lessons:
        known = ~target.isnan()
        parts.append((_predict(network, inputs, target)[known], target[known], correct[known]))
    confidence, target, correct = (torch.cat(part).cpu() for part in zip(*parts, strict=True))
    nothing_to_rank = correct.all() or not correct.any()
    if choose_by == "squared-error" or nothing_to_rank:
        return -float(functional.mse_loss(confidence, target))
    return failure_metrics(confidence.numpy(), correct.numpy()).aupr_error
