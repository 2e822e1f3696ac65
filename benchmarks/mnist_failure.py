"""Failure prediction on MNIST: four criteria on an MLP and a small ConvNet.

python benchmarks/mnist_failure.py PATH/TO/mnist.npz
"""

import copy
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.nn import functional

from export.base.console import say, track
from toolkit.failure.classifier import Classifier
from toolkit.failure.confidnet import train_confidnet
from toolkit.failure.criteria import dropout_entropy, maximum_class_probability
from toolkit.failure.metrics import FailureMetrics, failure_metrics
from toolkit.failure.trust import TrustScore

VALIDATION = 5000  # of the 60,000 training digits
BATCH = 128


@dataclass(frozen=True)
class Digits:
    images: Tensor
    labels: Tensor

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        for cases in torch.randperm(len(self.labels)).split(BATCH):
            yield self.images[cases], self.labels[cases]


def mlp() -> Classifier:
    features = nn.Sequential(nn.Flatten(), nn.Linear(784, 1000), nn.ReLU())
    return Classifier(features, nn.Sequential(nn.Dropout(0.5), nn.Linear(1000, 10)))


def convnet() -> Classifier:
    features = nn.Sequential(
        *(nn.Conv2d(1, 16, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(16, 32, 3), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(800, 128), nn.ReLU()),
    )
    for layer in features[0], features[3]:
        layer.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Classifier(features, nn.Sequential(nn.Dropout(0.5), nn.Linear(128, 10)))


def read_digits(path: Path, part: str) -> Digits:
    with np.load(path) as file:
        images, labels = torch.tensor(file[f"x_{part}"]), torch.tensor(file[f"y_{part}"])
    return Digits((images.unsqueeze(1) / 255 - 0.13) / 0.31, labels.long())


@torch.no_grad()
def apply(module: nn.Module, images: Tensor) -> Tensor:
    return torch.cat([module(batch) for batch in images.split(BATCH)])


def train_classifier(model: Classifier, training: Digits, validation: Digits, epochs: int) -> None:
    """Keep the epoch with the fewest validation errors."""
    optimiser = torch.optim.Adam(model.parameters(), 1e-3, fused=True)
    states = []
    for _ in track(range(epochs), "Training the classifier"):
        model.train()
        for images, labels in training:
            optimiser.zero_grad()
            functional.cross_entropy(model(images), labels).backward()
            optimiser.step()
        wrong = apply(model.eval(), validation.images).argmax(1) != validation.labels
        states.append((int(wrong.sum()), copy.deepcopy(model.state_dict())))
    model.load_state_dict(min(states, key=lambda state: state[0])[1])


def score_criteria(
    model: Classifier, training: Digits, validation: Digits, test: Digits, epochs: tuple[int, int]
) -> dict[str, FailureMetrics]:
    confidnet = train_confidnet(
        model,
        training,
        validation,
        epochs=epochs[0],
        fine_tuning_epochs=epochs[1],
        cache_features=True,
    )
    trust = TrustScore(apply(model.features, training.images), training.labels)
    with torch.no_grad():
        outputs = confidnet(test.images)
    predicted = outputs["probability"].argmax(1)
    say(f"  {(predicted != test.labels).sum()} test errors")
    say(f"  the fine-tuned encoder was {'dropped' if confidnet.encoder is None else 'kept'}")
    scores = {
        "MCP": maximum_class_probability(apply(model, test.images).double().softmax(1)),
        "MC dropout": -dropout_entropy(model, test.images),
        "Trust Score": torch.tensor(trust(apply(model.features, test.images), predicted)),
        "ConfidNet": outputs["confidence"],
    }
    return {name: failure_metrics(c, predicted == test.labels) for name, c in scores.items()}


def main(
    mnist: Annotated[Path, typer.Argument(help="mnist.npz, in Keras's layout.", exists=True)],
    seeds: Annotated[int, typer.Option(min=2)] = 3,
    classifier_epochs: int = 6,
    confidence_epochs: int = 12,
    fine_tuning_epochs: int = 2,
) -> None:
    """Print a Markdown table: the mean and standard deviation over seeds, in percent."""
    everything, test = read_digits(mnist, "train"), read_digits(mnist, "test")
    torch.set_flush_denormal(True)  # saturated sigmoids give denormal gradients, which are slow
    print("| Model | Criterion | FPR at 95% TPR | AUPR-Error | AUPR-Success | AUROC |")
    print("|---|---|---|---|---|---|")
    for name, build in {"MLP": mlp, "ConvNet": convnet}.items():
        runs = []
        for seed in range(seeds):
            say(f"{name}, seed {seed}")
            torch.manual_seed(seed)
            order = torch.randperm(len(everything.labels))
            validation, training = (
                Digits(everything.images[cases], everything.labels[cases])
                for cases in (order[:VALIDATION], order[VALIDATION:])
            )
            model = build()
            train_classifier(model, training, validation, classifier_epochs)
            epochs = confidence_epochs, fine_tuning_epochs
            runs.append(score_criteria(model, training, validation, test, epochs))
        for criterion in runs[0]:
            figures = 100 * np.array([astuple(run[criterion]) for run in runs])
            cells = [f"{column.mean():.2f} ± {column.std(ddof=1):.2f}" for column in figures.T]
            print(f"| {name} | {criterion} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
