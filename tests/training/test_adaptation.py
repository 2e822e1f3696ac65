import numpy as np
import pytest

from toolkit.domain.colour import decode, encode
from toolkit.network.checkpoint import load_checkpoint
from toolkit.network.heads import HEADS
from toolkit.training.adaptation import (
    apply_affine,
    lighter_of,
    map_to_instrument,
    tune_head,
    wobble_of,
)

MATRIX = np.array([[1.2, 0.1, 0], [0.08, 0.85, 0], [-0.1, 0.05, 1.1]])
OFFSET = np.array([-9.0, 1, 2])


@pytest.fixture
def network():
    return load_checkpoint().network


@pytest.mark.parametrize("method", ["euler", "cholesky", "dropout", "sampling-free"])
def test_an_affine_map_moves_the_mean_and_the_covariance_together(method, network, drawn):
    features = network.features(drawn[0])
    if method != "euler":
        head = HEADS[method](network.trunk.width, 0.1).eval()
        head.mean.load_state_dict(network.head.mean.state_dict())
        network.head = head
    mean, covariance = network.gaussians(features)
    apply_affine(network.head, MATRIX, OFFSET, features[:40])
    new_mean, new_covariance = network.gaussians(features)
    np.testing.assert_allclose(new_mean, mean @ MATRIX.T + OFFSET, atol=1e-3)
    whitening = np.linalg.inv(np.linalg.cholesky(MATRIX @ covariance @ MATRIX.T))

    def worst_ratio(found):
        return np.abs(np.log(np.linalg.eigvalsh(whitening @ found @ whitening.mT))).max(1).mean()

    assert worst_ratio(new_covariance) < 0.2 and worst_ratio(covariance) > 0.5


def test_the_map_finds_an_instrument_and_never_narrows_lightness(network, drawn):
    features = network.features(drawn[0]).repeat(10, 1)
    people, mean = np.arange(800).astype(object), network.gaussians(features)[0]
    map_to_instrument(network.head, features, mean * (1.2, 1, 1) + OFFSET, people)
    mapped = network.gaussians(features)[0]
    np.testing.assert_allclose(mapped, mean * (1.2, 1, 1) + OFFSET, atol=0.1)
    map_to_instrument(network.head, features, mapped * (0.5, 1, 1), people)
    assert network.gaussians(features)[0][:, 0].std() == pytest.approx(mapped[:, 0].std(), rel=0.01)


def test_a_tuned_head_does_not_learn_one_studios_exposure(in_memory, drawn):
    pictures, lab = drawn
    people, dimmed = np.arange(80).astype(object), encode(0.35 * decode(pictures / 255))

    def shift_when_dimmed(guard):
        """How much further a dim photo moves the answer than it did before the study."""
        network = load_checkpoint().network
        features = network.features(pictures)
        wobble = wobble_of(network, in_memory(pictures, lab, "a"), features, seed=0)
        before = network.gaussians(features)[0]
        dark_before = network.gaussians(network.features(dimmed))[0]
        tune_head(network.head, features, lab, people, guard * wobble)
        after = network.gaussians(features)[0]
        assert (
            np.linalg.norm(after - lab, axis=1).mean() < np.linalg.norm(before - lab, axis=1).mean()
        )
        dark = network.gaussians(network.features(dimmed))[0]
        return (after - dark)[:, 0].mean() - (before - dark_before)[:, 0].mean()

    assert shift_when_dimmed(guard=1) < 1.5 and shift_when_dimmed(guard=0) > 2


@pytest.mark.parametrize("step", ["affine", "head"])
def test_a_study_does_not_draw_dark_and_light_together_in_earlier_photos(step, in_memory, drawn):
    """In the study, the readings follow the answer's b* and owe nothing to its L*."""
    pictures, people = drawn[0], np.arange(400).astype(object)

    def slope_in_earlier_photos(remembered):
        network = load_checkpoint().network
        earlier = network.features(pictures[40:])
        before = network.gaussians(earlier)[0][:, 0]
        lighter = lighter_of(network, in_memory(pictures[40:], drawn[1][40:], "a"))
        features = network.features(pictures[:40]).repeat(10, 1)
        answers = network.gaussians(features)[0]
        by_lightness = np.polyval(np.polyfit(answers[:, 0], answers[:, 2], 1), answers[:, 0])
        lab = answers.copy()
        lab[:, 0] = 55 + 5 * (answers[:, 2] - by_lightness)
        guard = {"lighter": lighter} if remembered else {}
        if step == "affine":
            map_to_instrument(network.head, features, lab, people, **guard)
        else:
            tune_head(
                network.head, features, lab, people, np.zeros([features.shape[1]] * 2), **guard
            )
        assert (network.gaussians(features)[0] - lab)[:, 0].std() < (answers - lab)[:, 0].std()
        return np.polyfit(before, network.gaussians(earlier)[0][:, 0], 1)[0]

    assert slope_in_earlier_photos(remembered=False) < 0.5
    assert slope_in_earlier_photos(remembered=True) == pytest.approx(1, abs=1e-3)
