import numpy as np
import pytest
import torch

from toolkit.domain.bands import band_of
from toolkit.network.band_probability import BandProbability
from toolkit.network.checkpoint import load_checkpoint, save_checkpoint
from toolkit.network.heads import HEADS
from toolkit.training.confidence import add_confidence
from toolkit.training.fitting import fit, reread
from toolkit.training.plan import Plan
from toolkit.training.recipes import Recipe
from toolkit_export.base.errors import InputError

QUICK = Recipe(epochs=5, batch_size=8, augment=False)


@pytest.fixture(scope="module")
def fitted(examples):
    return {method: fit(*examples, Plan(QUICK, method=method)) for method in HEADS}


@pytest.mark.parametrize("method", HEADS)
def test_every_method_learns_and_is_calibrated_after_saving(method, fitted, examples, tmp_path):
    save_checkpoint(fitted[method], tmp_path / "model")
    model, calibration = load_checkpoint(tmp_path / "model"), examples[1]
    assert model.info.history[-1].training_error < 0.8 * model.info.history[0].training_error
    mean, covariance = model.gaussians(calibration.pictures)
    np.testing.assert_array_equal(mean, fitted[method].gaussians(calibration.pictures)[0])
    if method == "none":
        assert covariance is None and model.info.calibration is None
        return
    error = calibration.lab - mean
    distance = np.einsum("ni,nij,nj->n", error, np.linalg.inv(covariance), error)
    assert distance.mean() == pytest.approx(3, rel=0.02)
    assert model.uncertain(mean, covariance).mean() == 0.2


@pytest.mark.parametrize("method", ["dropout", "sampling-free"])
def test_rereading_a_network_equals_training_it_again(method, fitted, examples):
    shared, pictures = reread(fitted["none"], method, examples[1]), examples[1].pictures
    np.testing.assert_equal(shared.gaussians(pictures), fitted[method].gaussians(pictures))
    with pytest.raises(InputError, match="cannot share"):
        reread(fitted["euler"], method, examples[1])


def test_another_seed_gives_other_weights(fitted, examples):
    other, pictures = fit(*examples, Plan(QUICK, seed=1)), examples[1].pictures[:2]
    assert not np.allclose(other.gaussians(pictures)[0], fitted["euler"].gaussians(pictures)[0])


def test_calibrating_on_people_who_trained_is_refused(fitted, examples, in_memory):
    training, calibration = examples
    with pytest.raises(InputError, match="Split by person"):
        fit(training, training, Plan(QUICK))
    others = in_memory(training.pictures, training.lab, "c")
    with pytest.raises(InputError, match="Split by person"):
        fit(others, calibration, Plan(QUICK), init=fitted["euler"])


def test_confidence_learns_the_true_bands_probability_and_changes_no_colour(fitted, examples):
    training, model = examples[0], fitted["euler"]
    confident = add_confidence(model, training, training)
    mean, covariance = model.gaussians(training.pictures)
    np.testing.assert_equal(confident.gaussians(training.pictures), (mean, covariance))
    bands = BandProbability()(
        torch.tensor(mean).float(), torch.tensor(covariance).float().flatten(1)
    )
    target = bands.numpy()[np.arange(len(mean)), band_of(training.lab)]
    with torch.no_grad():
        learned = confident.network.confidence(confident.network.features(training.pictures))
    assert np.mean((learned[:, 0].numpy() - target) ** 2) < 0.5 * target.var()
