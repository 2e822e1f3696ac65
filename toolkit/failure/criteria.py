"""Confidence criteria. Classes lie on axis 1, so each works per case or per pixel."""

import copy

import torch
from torch import Tensor

from toolkit.failure.classifier import Classifier, start_dropout
from toolkit_export.base.errors import InputError


def maximum_class_probability(probability: Tensor) -> Tensor:
    return probability.amax(1)


def true_class_probability(probability: Tensor, labels: Tensor) -> Tensor:
    """Above 1/2 the prediction is right, and below 1/K it is wrong."""
    return probability.gather(1, labels.long().unsqueeze(1)).squeeze(1)


def normalised_true_class_probability(probability: Tensor, labels: Tensor) -> Tensor:
    """The true class probability over the maximum: 1 exactly when no class is likelier."""
    return true_class_probability(probability, labels) / maximum_class_probability(probability)


@torch.no_grad()
def dropout_entropy(classifier: Classifier, inputs: Tensor, samples: int = 100) -> Tensor:
    """The entropy of the mean softmax with dropout on. Negate it for a confidence."""
    sampler = copy.deepcopy(classifier).eval()
    random_features, random_head = start_dropout(sampler.features), start_dropout(sampler.head)
    if not (random_features or random_head):
        raise InputError("Monte-Carlo dropout needs a classifier that has an nn.Dropout layer.")
    features = sampler.features(inputs)
    total = sampler.head(features).softmax(1)
    for _ in range(samples - 1):
        total += sampler.head(sampler.features(inputs) if random_features else features).softmax(1)
    entropy: Tensor = torch.special.entr(total / samples).sum(1)
    return entropy
