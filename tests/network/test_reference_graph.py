import colour
import numpy as np
import pytest
import torch
from scipy.stats import norm

from toolkit.network import reference
from toolkit.network.colour import LinearToLab
from toolkit.network.reference import SkinReference, Update

GREY, VAGUE = (50, 0, 0), 40**2 * np.eye(3)


def linear(lab):
    return colour.XYZ_to_RGB(colour.Lab_to_XYZ(lab), "sRGB")


def flat(lab, light, shape):
    return np.full((*shape, 3), np.rint(255 * colour.cctf_encoding(linear(lab) * light)))


def corrected(image, patch, lab=(55, 12, 17), covariance=VAGUE):
    inputs = (torch.tensor(np.float32([one])) for one in (image, patch, lab, covariance, GREY))
    return {name: values[0].numpy() for name, values in SkinReference()(*inputs).items()}


def test_linear_light_becomes_lab():
    labs = np.random.default_rng(0).uniform((25, -5, -10), (95, 25, 25), (50, 3))
    ours = LinearToLab()(torch.tensor(linear(labs), dtype=torch.float32))
    np.testing.assert_allclose(ours, labs, atol=0.03)


@pytest.mark.parametrize("skin", [(35, 9, 11), (50, 12, 19), (66, 12, 15)])
def test_the_skin_is_recovered_whatever_the_exposure_and_the_cast(skin):
    lights = 1, 0.3, 1.6, np.array([1.2, 0.8, 0.4])
    labs = np.array(
        [corrected(flat(skin, k, (128, 128)), flat(GREY, k, (48, 16)))["lab"] for k in lights]
    )
    assert np.linalg.norm(labs - labs[0], axis=1).max() < 1
    assert np.linalg.norm(labs[0] - skin) < 3  # a usual camera's tone curve is allowed for


@pytest.mark.parametrize(
    ("rows", "columns", "level"),
    [
        (slice(0, 48), slice(None), 30),  # a fringe
        (slice(76, None), slice(None), 30),  # a beard
        (slice(44, 66), slice(None), 10),  # dark glasses
        (slice(26, 40), slice(52, 76), 255),  # shine on the forehead
    ],
)
def test_what_hides_some_of_the_skin_is_passed_over(rows, columns, level):
    image, patch = flat((55, 12, 17), 1, (128, 128)), flat(GREY, 1, (48, 16))
    plain = corrected(image, patch)["lab"]
    image[rows, columns] = level
    assert np.linalg.norm(corrected(image, patch)["lab"] - plain) < 1


@pytest.mark.parametrize("surprise", [0, 4, 12, 40])
def test_an_update_has_the_moments_of_the_true_posterior(surprise):
    rng, direction = np.random.default_rng(0), np.array([0, 0.6, 0.8])
    covariance = np.array([[25, 4, 6], [4, 9, 3], [6, 3, 16.0]])
    draws = rng.multivariate_normal(np.zeros(3), covariance, 400_000)
    share, errors = reference._OTHER_LIGHT_SHARE, draws @ direction - surprise
    weights = (1 - share) * norm.pdf(errors, 0, 3) + share * norm.pdf(errors, 0, np.hypot(3, 10))
    given = np.zeros(3), covariance.ravel(), surprise * direction, np.zeros(1)
    lab, result = Update(direction, (3, 0, 10))(*(torch.tensor(x[None]).float() for x in given))
    np.testing.assert_allclose(lab[0], np.average(draws, 0, weights), atol=0.1)
    np.testing.assert_allclose(result.reshape(3, 3), np.cov(draws.T, aweights=weights), atol=0.5)
