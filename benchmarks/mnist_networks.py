"""The two MNIST classifiers of ConfidNet's authors, and how they train them."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from toolkit.failure.classifier import Classifier
from toolkit_export.base.console import track

BATCH = 128
MEAN, DEVIATION = 0.1307, 0.3081


class Network(StrEnum):
    MLP = "MLP"
    CONVNET = "ConvNet"


@dataclass(frozen=True)
class Digits:
    inputs: Tensor
    labels: Tensor

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        for cases in torch.randperm(len(self.labels), device=self.labels.device).split(BATCH):
            yield self.inputs.index_select(0, cases), self.labels[cases]


def read_digits(path: Path, part: str, device: str) -> Digits:
    with np.load(path) as file:
        images, labels = (torch.tensor(file[f"{axis}_{part}"], device=device) for axis in "xy")
    return Digits((images.unsqueeze(1) / 255 - MEAN) / DEVIATION, labels.long())


class Dropout(nn.Dropout):
    """Four decisions from each random number. PyTorch's own would take most of a CPU's time."""

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.is_cuda or not self.training:
            return super().forward(inputs)
        bits = torch.empty(inputs.numel() // 4, dtype=torch.int64).random_(-(2**63), None)
        kept = bits.view(torch.int16).view(inputs.shape).ge_(round((self.p - 0.5) * 2**16))
        return inputs * kept.to(inputs.dtype).div_(1 - self.p)


class Mixed(nn.Sequential):
    """Layers that may learn in bfloat16. They are always scored in float32."""

    def __init__(self, *layers: nn.Module, bfloat16: bool) -> None:
        super().__init__(*layers)
        self.reduced = bfloat16

    def forward(self, inputs: Tensor) -> Tensor:
        learning = torch.is_grad_enabled() or inputs.dtype == torch.bfloat16
        with torch.autocast(inputs.device.type, torch.bfloat16, self.reduced and learning):
            outputs: Tensor = super().forward(inputs)  # type: ignore[no-untyped-call]
        return outputs


class ToFloat(nn.Module):
    def forward(self, inputs: Tensor) -> Tensor:
        return inputs.float()


class FlattenPixels(nn.Module):
    """Channels last, as they lie in memory."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)


def _classifier(stem: Mixed, rest: Mixed, width: int) -> Classifier:
    """`features[0]` ends before the first dropout, so it need only run once for each digit."""
    return Classifier(nn.Sequential(stem, rest, ToFloat()), nn.Linear(width, 10))


def mlp(bfloat16: bool) -> Classifier:
    stem = Mixed(nn.Flatten(), nn.Linear(784, 1000), nn.ReLU(), bfloat16=bfloat16)
    return _classifier(stem, Mixed(Dropout(0.3), bfloat16=bfloat16), 1000)


def convnet(bfloat16: bool) -> Classifier:
    stem = Mixed(
        *(nn.Conv2d(1, 32, 3), nn.ReLU(inplace=True)),
        *(nn.Conv2d(32, 64, 3), nn.MaxPool2d(2), nn.ReLU(), FlattenPixels()),
        bfloat16=bfloat16,
    ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    rest = Mixed(Dropout(0.25), nn.Linear(9216, 128), nn.ReLU(), Dropout(0.5), bfloat16=bfloat16)
    return _classifier(stem, rest, 128)


@torch.no_grad()
def apply(module: nn.Module, inputs: Tensor) -> Tensor:
    return torch.cat([module(batch) for batch in inputs.split(BATCH)])


def count_errors(model: Classifier, digits: Digits) -> int:
    return int((apply(model, digits.inputs).argmax(1) != digits.labels).sum())


def train_classifier(model: Classifier, training: Digits, validation: Digits, epochs: int) -> None:
    """Keep the epoch with the fewest validation errors."""
    optimiser = torch.optim.SGD(model.parameters(), 1e-3, 0.9, weight_decay=1e-4, fused=True)
    fewest, best = len(validation.labels), model.state_dict()
    for _ in track(range(epochs), "Training the classifier"):
        model.train()
        for images, labels in training:
            optimiser.zero_grad()
            functional.cross_entropy(model(images), labels).backward()
            optimiser.step()
        if (errors := count_errors(model.eval(), validation)) < fewest:
            fewest, best = errors, copy.deepcopy(model.state_dict())
    model.load_state_dict(best)
