"""Training finds a covariance that is known, rotated and different for each picture."""

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from toolkit.training.fitting import fit
from toolkit.training.plan import Plan
from toolkit.training.recipes import Recipe


def known_gaussians(count, rng):
    """Flat pictures whose red decides the mean, and whose blue the sigmas and the angles."""
    colour = rng.integers(40, 216, (count, 3)).astype(np.uint8)
    colour[:, 1] = 128
    red, _, blue = (colour.T[:, :, None] - 128.0) / 88
    mean = (55, 11, 16) + red * (10, 2, 3)
    sigma = (6, 1.5, 2.5) + blue * (2, 0.4, -0.6)
    axes = Rotation.from_euler("XYZ", (0.2, -0.3, 0.3) + blue * (0.1, 0.3, 0.3)).as_matrix()
    lab = mean + np.einsum("nij,nj->ni", axes, sigma * rng.normal(size=(count, 3)))
    return np.broadcast_to(colour[:, None, None], (count, 128, 128, 3)), lab, sigma, axes


def test_training_recovers_a_rotated_covariance_that_depends_on_the_input(in_memory):
    rng = np.random.default_rng(0)
    training, calibration = (
        in_memory(*known_gaussians(count, rng)[:2], name)
        for name, count in {"a": 12_000, "b": 1500}.items()
    )
    recipe = Recipe(epochs=1, batch_size=48, learning_rate=5e-3, augment=False, int8_share=0)
    model = fit(training, calibration, Plan(recipe))

    pictures, lab, sigma, axes = known_gaussians(2000, rng)
    mean, covariance = model.gaussians(pictures)
    variances, found_axes = np.linalg.eigh(covariance)
    angle = np.degrees(np.arccos(np.abs((found_axes[..., 2] * axes[..., 0]).sum(1))))
    sigma_error = np.abs(np.sqrt(variances) / np.sort(sigma) - 1).mean(0)
    distance = np.einsum("ni,nij,nj->n", lab - mean, np.linalg.inv(covariance), lab - mean)
    coverage = (distance < chi2.ppf(0.9, 3)).mean()
    print(f"axis {angle.mean():.1f} degrees, sigma {sigma_error}, coverage {coverage:.3f}")
    assert angle.mean() < 5  # the best constant axis is off by about 12 degrees
    assert sigma_error.max() < 0.10
    assert 0.87 < coverage < 0.93
    flagged = model.uncertain(mean, covariance)
    assert 0.16 < flagged.mean() < 0.24
