"""Tasks in which a visible mark says that the label is a coin toss, which softmax cannot know."""

import copy

import pytest
import torch
from torch import nn

from toolkit.failure.classifier import Classifier
from toolkit.failure.confidnet import train_confidnet
from toolkit.failure.metrics import failure_metrics
from toolkit.failure.networks import confidence_head

QUICK = {"epochs": 6, "fine_tuning_epochs": 0, "learning_rate": 1e-2, "choose_by": "squared-error"}


def marked(count, size=()):
    """Channel 0 gives the class. Where channel 1 is 1, the label is random."""
    signal = torch.randn(count, 1, *size).sign()
    mark = (torch.rand(count, 1, *(side // 4 for side in size)) < 0.3).float()
    if size:
        mark = nn.functional.interpolate(mark, size)
    labels = torch.where(mark > 0, torch.randn_like(signal), signal)[:, 0] > 0
    return torch.cat((signal, mark), 1) + 0.1 * torch.randn(count, 2, *size), labels.long()


def batches(inputs, labels, size=32):
    return list(zip(inputs.split(size), labels.split(size), strict=True))


def sign_classifier(features, layer):
    """Reads channel 0 alone."""
    with torch.no_grad():
        layer.weight.copy_(torch.tensor([[-2.0, 0], [2, 0]]).view_as(layer.weight))
        layer.bias.zero_()
    return Classifier(features, layer)


@torch.no_grad()
def auroc(network, inputs, labels):
    outputs = network(inputs)
    return failure_metrics(outputs["confidence"], outputs["probability"].argmax(1) == labels).auroc


@pytest.mark.parametrize(
    ("options", "unmarked"),
    [
        ({}, 0.98),
        ({"cache_features": True}, 0.98),
        ({"learn_on": "validation"}, 0.98),
        ({"target": "bce"}, 1),
        ({"target": "normalised-tcp"}, 1),
    ],
)
def test_confidence_learns_its_target(options, unmarked):
    classifier = sign_classifier(nn.Identity(), nn.Linear(2, 2))
    validation = batches(*marked(1200))
    training = [] if "learn_on" in options else batches(*marked(1200))
    head = confidence_head(2, 16, 1)
    network = train_confidnet(classifier, training, validation, head=head, **QUICK, **options)
    inputs, labels = marked(1000)
    confidence, mark = network(inputs)["confidence"][:, 0].detach(), inputs[:, 1] > 0.5
    assert auroc(network, inputs, labels) > 0.85
    assert confidence[mark].mean() == pytest.approx(0.5, abs=0.12)
    assert confidence[~mark].mean() == pytest.approx(unmarked, abs=0.12)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, 0.75), ({"dropout": False}, 0.98), ({"cache_features": True}, 0.98)],
)
def test_the_head_learns_the_probability_that_dropout_leaves(options, expected):
    """Half the time the only input is dropped, for 1/2. Otherwise it is doubled, for almost 1."""
    classifier = sign_classifier(nn.Identity(), nn.Linear(2, 2))
    classifier.head = nn.Sequential(nn.Dropout(0.5), classifier.head)
    data = batches(torch.ones(1200, 2), torch.ones(1200).long())
    head, quick = confidence_head(2, 16, 1), QUICK | {"epochs": 1, "learning_rate": 3e-2}
    network = train_confidnet(classifier, data * 4, data, head=head, **quick, **options)
    outputs = network(torch.ones(1, 2))
    assert outputs["confidence"].item() == pytest.approx(expected, abs=0.08)
    assert outputs["probability"][0, 1].item() == pytest.approx(0.982, abs=1e-3)


def test_its_own_encoder_finds_what_the_features_lost_and_the_classifier_never_changes():
    blind = nn.Linear(2, 2)
    with torch.no_grad():
        blind.weight.copy_(torch.tensor([[1.0, 0], [0, 0]]))
        blind.bias.zero_()
    features = nn.Sequential(blind, nn.BatchNorm1d(2), nn.Dropout(0.5))
    classifier = sign_classifier(features, nn.Linear(2, 2)).train()
    before = copy.deepcopy(classifier)
    data, test = (batches(*marked(1200)), batches(*marked(400))), marked(1000)
    frozen = train_confidnet(classifier, *data, epochs=1, fine_tuning_epochs=0)
    tuned = train_confidnet(
        classifier,
        *data,
        head=confidence_head(2, 16, 1),
        epochs=1,
        fine_tuning_epochs=4,
        fine_tuning_rate=1e-2,
    )
    assert frozen.encoder is None and auroc(frozen, *test) < 0.6 and auroc(tuned, *test) > 0.85

    assert classifier.training
    torch.testing.assert_close(classifier.state_dict(), before.state_dict(), rtol=0, atol=0)
    first, second = tuned.train()(test[0]), tuned(test[0])
    assert torch.equal(first["probability"], before.eval()(test[0]).softmax(1))
    assert torch.equal(first["confidence"], second["confidence"])


@pytest.mark.parametrize("stride", [1, 2])
def test_segmentation_confidence_beats_chance_per_pixel(stride):
    class Enlarged(nn.Sequential):
        def forward(self, maps):
            return nn.functional.interpolate(super().forward(maps), scale_factor=stride)

    def task(count):
        """Inputs and labels that are alike within each square of `stride` pixels."""
        kept = torch.arange(16) // stride * stride
        return [maps[..., kept, :][..., kept] for maps in marked(count, (16, 16))]

    classifier = sign_classifier(nn.AvgPool2d(stride), nn.Conv2d(2, 2, 1))
    classifier.head = Enlarged(classifier.head)
    inputs, labels = task(64)
    labels[:, :3] = labels[:8] = 255
    data = batches(inputs, labels, 4), batches(*task(8))
    options = {"epochs": 5, "fine_tuning_epochs": 1, "learning_rate": 2e-3, "ignore_index": 255}
    network = train_confidnet(classifier, *data, **options)
    test = task(16)
    outputs = network(test[0])
    assert outputs["confidence"].shape == (16, 1, 16, 16)
    score, baseline = auroc(network, *test), outputs["probability"].detach()
    softmax = failure_metrics(baseline.amax(1), baseline.argmax(1) == test[1]).auroc
    assert score > 0.85 and softmax < 0.6


def test_the_default_head_does_not_saturate_when_errors_are_rare_and_features_large():
    def rare(count):
        features = 10 * torch.rand(count, 200)
        mark = torch.rand(count) < 0.02
        features[:, :20] += 5 * mark[:, None]
        return features, mark.long()

    always_first = nn.Linear(200, 2)
    with torch.no_grad():
        always_first.weight.zero_()
        always_first.bias.copy_(torch.tensor([10.0, 0]))
    training, validation = batches(*rare(8000), 64), batches(*rare(1000), 1000)
    classifier = Classifier(nn.Identity(), always_first)
    network = train_confidnet(classifier, training, validation, epochs=2, fine_tuning_epochs=0)
    inputs, labels = rare(1000)
    assert network(inputs)["confidence"][labels == 1].mean() < 0.5
