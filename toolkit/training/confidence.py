"""A head on the frozen trunk that learns the probability of the true skin-tone band."""

from collections.abc import Iterator

import torch

from toolkit.data.faces import Faces
from toolkit.domain.bands import band_of
from toolkit.failure.criteria import true_class_probability
from toolkit.failure.learning import Lesson, fit_confidence
from toolkit.network.band_probability import BandProbability
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.examples import features_of

# Rounds of a fixed length, so that a small data set trains the head as far as a large one.
ROUNDS = 40
STEPS_PER_ROUND = 50
BATCH = 128
LEARNING_RATE = 1e-3


def add_confidence(
    model: Checkpoint, training: Faces, validation: Faces, seed: int = 0
) -> Checkpoint:
    """The same model with a confidence head. Its colours and covariances do not change."""
    torch.manual_seed(seed)
    network = model.network.with_confidence(True)
    assert network.confidence is not None
    learn, choose = _lesson(model, training), _lesson(model, validation)

    def batches() -> Iterator[Lesson]:
        for cases in torch.randint(len(training), (STEPS_PER_ROUND, BATCH)):
            yield Lesson(*(values[cases] for values in learn))

    fit_confidence(
        network.confidence,
        batches,
        lambda: [choose],
        epochs=ROUNDS,
        learning_rate=LEARNING_RATE,
        choose_by="squared-error",
    )
    return Checkpoint(network, model.info).with_info(architecture=network.architecture)


@torch.no_grad()
def _lesson(model: Checkpoint, examples: Faces) -> Lesson:
    features = features_of(model.network, examples, "Reading features")
    mean, covariance = (torch.tensor(values).float() for values in model.read(features))
    probability = BandProbability()(mean, covariance.flatten(1))
    bands = torch.tensor(band_of(examples.lab))
    target = true_class_probability(probability, bands)
    return Lesson(features.cpu(), target, probability.argmax(1) == bands)
