import numpy as np
import pytest
import torch
from scipy.optimize import minimize_scalar
from scipy.spatial.transform import Rotation
from scipy.stats import multivariate_normal

from toolkit.network.gaussian import angle_penalty, best_scale, rescale, rotation
from toolkit.network.heads import HEADS, SMALLEST_SIGMA


def random_head(method, dropout=0.2):
    torch.manual_seed(0)
    head = HEADS[method](16, dropout).double().eval()
    for name, parameter in head.named_parameters():
        if name.endswith("weight"):
            torch.nn.init.normal_(parameter, std=0.06)
    return head.requires_grad_(False), torch.rand(20, 16, dtype=torch.float64)


def random_covariances(rng, count):
    axes = Rotation.random(count, rng=rng).as_matrix()
    return axes * rng.uniform(1, 5, (count, 1, 3)) ** 2 @ axes.transpose(0, 2, 1)


def test_rotation_is_scipys_intrinsic_xyz():
    angles = np.random.default_rng(0).uniform(-3, 3, (50, 3))
    expected = Rotation.from_euler("XYZ", angles).as_matrix()
    np.testing.assert_allclose(rotation(torch.tensor(angles)), expected, atol=1e-12)


@pytest.mark.parametrize("method", ["isotropic", "cholesky", "euler"])
def test_the_loss_is_that_of_the_heads_covariance(method):
    head, features = random_head(method)
    lab = head.mean(features) + 3 * torch.randn(20, 3)
    covariance = head.covariance(features).numpy()
    cases = zip(head.mean(features).numpy(), covariance, lab.numpy(), strict=True)
    density = np.array([multivariate_normal(mean, cov).logpdf(y) for mean, cov, y in cases])
    np.testing.assert_allclose(head.loss(features, lab), -2 * density - 3 * np.log(2 * np.pi))


def test_angles_outside_the_box_are_penalised_and_never_clamped():
    angles = torch.tensor([[0.7, -0.7, 0], [np.pi / 4 + 0.1, -np.pi / 4 - 0.2, 0]])
    assert angle_penalty(angles).tolist() == pytest.approx([0, 3], abs=1e-5)
    head, features = random_head("euler")
    inside = head.loss(features, head.mean(features))
    head.angles.weight.zero_()
    head.angles.bias.copy_(angles[1])
    assert head.components(features)[2][0].tolist() == angles[1].tolist()
    np.testing.assert_allclose(head.loss(features, head.mean(features)), inside + 3, atol=1e-5)


def test_a_sigma_at_its_floor_still_learns():
    head, features = random_head("euler", dropout=0)
    head.sigma.linear.bias.fill_(-5)
    head.requires_grad_().train()
    assert (head.sigma(features) == SMALLEST_SIGMA).all()
    head.loss(features, head.mean(features).detach() + 1).sum().backward()
    assert (head.sigma.linear.bias.grad < 0).all()


@pytest.mark.parametrize(("method", "tolerance"), [("sampling-free", 0.03), ("dropout", 0.35)])
def test_dropout_methods_give_the_covariance_of_real_dropout(method, tolerance):
    head, features = random_head(method)
    samples = head.mean(torch.nn.functional.dropout(features[:1].expand(50_000, -1), 0.2))
    expected = np.cov(samples.T)
    difference = head.covariance(features)[0].numpy() - expected
    assert np.linalg.norm(difference) < tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("method", ["sampling-free", "dropout"])
def test_dropout_methods_stay_definite_and_ignore_the_rest_of_the_batch(method):
    head, features = random_head(method)
    features[0] = 0
    together = head.covariance(features)
    assert torch.linalg.eigvalsh(together).min() > 0
    torch.testing.assert_close(head.covariance(features[5:6])[0], together[5])


def test_beta_maximises_the_likelihood():
    rng = np.random.default_rng(0)
    covariance, error = random_covariances(rng, 20), rng.normal(0, 6, (20, 3))

    def loss(beta):
        cases = zip(covariance, error, strict=True)
        return -sum(multivariate_normal(cov=beta * cov).logpdf(e) for cov, e in cases)

    searched = minimize_scalar(loss, bounds=(0.1, 100)).x
    assert best_scale(error, covariance) == pytest.approx(searched, rel=1e-4)


def test_rescaling_keeps_the_axes_and_floors_each_sigma():
    axes = Rotation.from_euler("XYZ", [0.3, -0.5, 0.2]).as_matrix()
    covariance = axes @ np.diag([0.05, 1, 3]) ** 2 @ axes.T
    expected = axes @ np.diag([0.25, 2, 6]) ** 2 @ axes.T
    np.testing.assert_allclose(rescale(covariance[None], 4)[0], expected, atol=1e-12)
