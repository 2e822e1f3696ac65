"""Failure prediction on MNIST: ConfidNet and three baselines, on the authors' two networks.

python -m benchmarks.mnist_failure PATH/TO/mnist.npz WORK

It runs on a CUDA GPU if there is one.
WORK keeps each classifier and each finished run, so the benchmark can be stopped and continued.
"""

import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from benchmarks.mnist_networks import (
    Digits,
    Mixed,
    Network,
    ToFloat,
    apply,
    convnet,
    mlp,
    read_digits,
    train_classifier,
)
from toolkit.failure.classifier import Classifier
from toolkit.failure.confidnet import ConfidNet, train_confidnet
from toolkit.failure.criteria import dropout_entropy, maximum_class_probability
from toolkit.failure.metrics import failure_metrics
from toolkit.failure.networks import confidence_head
from toolkit.failure.trust import TrustScore
from toolkit_export.base.console import say
from toolkit_export.base.files import replacing

VALIDATION = 6000  # of the 60,000 training digits
HEAD_RATE, FINE_TUNING_RATE = 1e-4, 1e-6
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@dataclass(frozen=True)
class Schedule:
    classifier_epochs: int
    head_epochs: int
    fine_tuning_epochs: int
    dropout: bool
    bfloat16: bool


@dataclass(frozen=True)
class Sets:
    training: Digits
    validation: Digits
    test: Digits


def split_digits(mnist: Path) -> Sets:
    everything = read_digits(mnist, "train", DEVICE)
    order = torch.randperm(len(everything.labels))
    parts = order[VALIDATION:], order[:VALIDATION]
    training, validation = (Digits(everything.inputs[p], everything.labels[p]) for p in parts)
    return Sets(training, validation, read_digits(mnist, "test", DEVICE))


def trained_classifier(network: Network, sets: Sets, schedule: Schedule, kept: Path) -> Classifier:
    model = (mlp if network == Network.MLP else convnet)(schedule.bfloat16).to(DEVICE)
    if not kept.exists():
        train_classifier(model, sets.training, sets.validation, schedule.classifier_epochs)
        with replacing(kept) as draft:
            save_file({k: v.contiguous() for k, v in model.state_dict().items()}, draft)
    model.load_state_dict(load_file(kept))
    return model.eval()


def after_the_stem(model: Classifier, sets: Sets) -> tuple[Classifier, Sets]:
    """The same classifier without its first layers, and the digits as those layers leave them."""
    stem, *rest = model.features.children()
    training, validation, test = (
        Digits(apply(stem, digits.inputs), digits.labels) for digits in vars(sets).values()
    )
    return Classifier(nn.Sequential(*rest), model.head).eval(), Sets(training, validation, test)


@torch.no_grad()
def confidence(confidnet: ConfidNet, digits: Digits) -> Tensor:
    return torch.cat([confidnet(batch)["confidence"] for batch in digits.inputs.split(500)])


def confidences(model: Classifier, sets: Sets, schedule: Schedule) -> dict[str, Tensor]:
    """Each criterion's confidence in the test digits."""
    top, stemmed = after_the_stem(model, sets)
    logits = apply(top, stemmed.test.inputs).cpu()
    known, unknown = (apply(top.features, d.inputs).cpu() for d in (stemmed.training, stemmed.test))
    trust = TrustScore(known, sets.training.labels.cpu(), alpha=0)  # the authors filter nothing
    scores = {
        "MCP": maximum_class_probability(logits.double().softmax(1)),
        "MC dropout": -torch.cat([dropout_entropy(top, b) for b in stemmed.test.inputs.split(500)]),
        "Trust Score": torch.tensor(trust(unknown, logits.argmax(1))),
    }
    *hidden, last, sigmoid = confidence_head(known.shape[1])
    head = nn.Sequential(Mixed(*hidden, bfloat16=schedule.bfloat16), ToFloat(), last, sigmoid)
    precision = torch.bfloat16 if schedule.bfloat16 else torch.float32
    frozen = train_confidnet(
        top,
        Digits(stemmed.training.inputs.to(precision), sets.training.labels),
        stemmed.validation,
        head=head,
        epochs=schedule.head_epochs,
        learning_rate=HEAD_RATE,
        dropout=schedule.dropout,
        fine_tuning_epochs=0,
    )
    scores["ConfidNet"] = confidence(frozen, stemmed.test)
    if schedule.fine_tuning_epochs:
        tuned = train_confidnet(
            model,
            sets.training,
            sets.validation,
            head=head,
            epochs=0,
            fine_tuning_epochs=schedule.fine_tuning_epochs,
            fine_tuning_rate=FINE_TUNING_RATE,
        )
        scores["ConfidNet, fine-tuned"] = confidence(tuned, sets.test)
    return scores


def run(
    mnist: Path, work: Path, network: Network, schedule: Schedule, seed: int
) -> dict[str, list[float]]:
    """The four metrics of each criterion."""
    torch.set_flush_denormal(True)  # saturated sigmoids give denormal gradients, which are slow
    torch.backends.cudnn.allow_tf32 = False
    result = work / f"{network}-{seed}-{'-'.join(map(str, astuple(schedule)))}.json"
    kept = work / f"{network}-{seed}-{schedule.classifier_epochs}-{schedule.bfloat16}.safetensors"
    if not result.exists():
        say(f"{network}, seed {seed}")
        torch.manual_seed(seed)
        sets = split_digits(mnist)
        model = trained_classifier(network, sets, schedule, kept)
        right = (apply(model, sets.test.inputs).argmax(1) == sets.test.labels).cpu()
        say(f"{network}, seed {seed}: {int((~right).sum())} test errors")
        torch.manual_seed(seed)  # the same draws, whether the classifier was trained or loaded
        scores = confidences(model, sets, schedule)
        figures = {key: astuple(failure_metrics(s.cpu(), right)) for key, s in scores.items()}
        with replacing(result) as draft:
            draft.write_text(json.dumps(figures))
    return dict(json.loads(result.read_text()))


def main(
    mnist: Annotated[Path, typer.Argument(help="mnist.npz, in Keras's layout.", exists=True)],
    work: Annotated[Path, typer.Argument(help="A folder for classifiers and results.")],
    network: Network = Network.MLP,
    seeds: Annotated[int, typer.Option(min=2)] = 5,
    classifier_epochs: int = 100,
    head_epochs: int = 500,
    fine_tuning_epochs: int = 30,
    dropout: Annotated[bool, typer.Option(help="Leave dropout on while the head learns.")] = True,
    bfloat16: Annotated[bool, typer.Option(help="Quicker, on a CPU that has it.")] = False,
    jobs: Annotated[int, typer.Option(min=1, help="Seeds to run at once.")] = 1,
) -> None:
    """Print rows of a Markdown table: the mean and standard deviation over seeds, in percent."""
    work.mkdir(parents=True, exist_ok=True)
    schedule = Schedule(classifier_epochs, head_epochs, fine_tuning_epochs, dropout, bfloat16)
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        runs = list(pool.map(partial(run, mnist, work, network, schedule), range(seeds)))
    print("| Model | Criterion | FPR at 95% TPR | AUPR-Error | AUPR-Success | AUROC |")
    print("|---|---|---|---|---|---|")
    for criterion in runs[0]:
        figures = 100 * np.array([each[criterion] for each in runs])
        cells = [f"{column.mean():.2f} ± {column.std(ddof=1):.2f}" for column in figures.T]
        print(f"| {network} | {criterion} | {' | '.join(cells)} |")


if __name__ == "__main__":
    typer.run(main)
