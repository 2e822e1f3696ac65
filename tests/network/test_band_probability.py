import numpy as np
import torch
from scipy.spatial.transform import Rotation

from toolkit.domain.bands import band_of
from toolkit.network.band_probability import BandProbability


def test_bands_are_those_of_the_individual_typology_angle():
    angles = np.radians([56, 54, 42, 40, 29, 27, 11, 9, -29, -31])
    lab = np.c_[50 + 15 * np.tan(angles), np.full(10, 10), np.full(10, 15)]
    assert band_of(lab).tolist() == [0, 1, 1, 2, 2, 3, 3, 4, 4, 5]


def test_probabilities_agree_with_monte_carlo():
    rng = np.random.default_rng(0)
    for _ in range(40):
        lab, sigma = rng.uniform((28, 5, 10), (75, 16, 22)), rng.uniform(0.25, (8, 3, 3))
        turn = Rotation.from_euler("XYZ", rng.uniform(-0.5, 0.5, 3)).as_matrix()
        covariance = turn @ np.diag(sigma**2) @ turn.T
        draws = rng.multivariate_normal(lab, covariance, 100_000)
        counted = np.bincount(band_of(draws), minlength=6) / len(draws)
        inputs = (torch.tensor(values.reshape(1, -1)).float() for values in (lab, covariance))
        np.testing.assert_allclose(BandProbability()(*inputs)[0], counted, atol=0.01)
