import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from torch import nn

from toolkit.failure.classifier import Classifier
from toolkit.failure.criteria import (
    dropout_entropy,
    maximum_class_probability,
    normalised_true_class_probability,
    true_class_probability,
)
from toolkit.failure.trust import TrustScore, high_density_set
from toolkit_export.base.errors import InputError


@st.composite
def predictions(draw):
    """Probabilities and labels, per case or per pixel. Whole-number weights give exact ties."""
    classes, size = draw(st.integers(2, 8)), draw(st.sampled_from([(), (2, 3)]))
    weights = draw(arrays(np.int64, (6, classes, *size), elements=st.integers(1, 9))) ** 3
    labels = draw(arrays(np.int64, (6, *size), elements=st.integers(0, classes - 1)))
    return torch.tensor(weights / weights.sum(1, keepdims=True)), torch.tensor(labels)


@settings(derandomize=True, database=None, deadline=None, max_examples=180)
@given(predictions())
def test_the_true_class_probability_tells_right_predictions_from_wrong_ones(case):
    probability, labels = case
    right, true = probability.argmax(1) == labels, true_class_probability(probability, labels)
    assert right[true > 1 / 2].all()
    assert not right[true < 1 / probability.shape[1]].any()
    ratio = normalised_true_class_probability(probability, labels)
    assert (ratio[right] == 1).all() and (ratio <= 1).all()


def test_criteria_on_a_worked_example():
    probability, labels = torch.tensor([[0.5, 0.125, 0.375]] * 2), torch.tensor([0, 1])
    assert maximum_class_probability(probability).tolist() == [0.5, 0.5]
    assert true_class_probability(probability, labels).tolist() == [0.5, 0.125]
    assert normalised_true_class_probability(probability, labels).tolist() == [1, 0.25]


@pytest.mark.parametrize("place", ["features", "head"])
def test_dropout_entropy_is_that_of_the_mean_over_every_mask(place):
    torch.manual_seed(0)
    parts = {"features": nn.BatchNorm1d(2), "head": nn.Identity()}
    parts[place] = nn.Sequential(parts[place], nn.Dropout(0.5))
    classifier, inputs = Classifier(**parts).train(), torch.tensor([[2.0, 0.5]])
    masks = torch.tensor([[0, 0], [0, 2], [2, 0], [2, 2]])
    expected = entropy((inputs * masks).softmax(1).mean(0))
    found = dropout_entropy(classifier, inputs.expand(20, -1), samples=300)
    assert found.mean().item() == pytest.approx(expected, abs=0.01) and found.std() < 0.03
    assert all(layer.training for layer in classifier.modules())


def test_dropout_entropy_refuses_a_classifier_without_dropout():
    with pytest.raises(InputError, match="Dropout"):
        dropout_entropy(Classifier(nn.Identity(), nn.Linear(2, 2)), torch.ones(1, 2))


def test_trust_score_is_the_ratio_of_distances_per_case_and_per_pixel():
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(60, 4)), rng.choice([1, 4, 7], 60)
    queries, predicted = rng.normal(size=(12, 4)), rng.choice([1, 4, 7], 12)
    cases = zip(cdist(queries, points), predicted, strict=True)
    expected = [row[labels != c].min() / row[labels == c].min() for row, c in cases]
    trust = TrustScore(points, labels, alpha=0)
    np.testing.assert_allclose(trust(queries, predicted), expected, rtol=1e-4)
    maps = queries.reshape(2, 2, 3, 4).transpose(0, 3, 1, 2)
    per_pixel = trust(maps, predicted.reshape(2, 2, 3))
    np.testing.assert_allclose(per_pixel, np.reshape(expected, (2, 2, 3)), rtol=1e-4)
    with pytest.raises(InputError, match="do not match"):
        trust(maps, np.ones((2, 4, 6)))


def test_the_density_filter_removes_a_mislabelled_point():
    rng = np.random.default_rng(0)
    points = np.r_[rng.normal(0, 1, (50, 2)), rng.normal(10, 1, (49, 2)), [[0, 0]]]
    labels, query = np.repeat([0, 1], 50), ([[0.001, 0]], [1])
    assert TrustScore(points, labels, alpha=0)(*query) > 1
    assert TrustScore(points, labels)(*query) < 0.1
    assert len(high_density_set(points[:50], k=10, alpha=0.1)) == 45
