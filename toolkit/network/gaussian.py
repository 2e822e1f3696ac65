"""The maths of a Gaussian over Lab. Equation numbers are those of Malherbe et al."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from toolkit.domain.colour import squared_mahalanobis
from toolkit.domain.contract import SIGMA_FLOOR

ANGLE_LIMIT = math.pi / 4
ANGLE_PENALTY = 10.0


def rotation(angles: Tensor) -> Tensor:
    """U = R1 R2 R3, right-handed about L*, a* and b*: (N, 3) to (N, 3, 3)."""
    c1, c2, c3 = angles.cos().unbind(-1)
    s1, s2, s3 = angles.sin().unbind(-1)
    rows = (
        (c2 * c3, -c2 * s3, s2),
        (c1 * s3 + s1 * s2 * c3, c1 * c3 - s1 * s2 * s3, -s1 * c2),
        (s1 * s3 - c1 * s2 * c3, s1 * c3 + c1 * s2 * s3, c1 * c2),
    )
    return torch.stack([torch.stack(row, -1) for row in rows], -2)


def compose(basis: Tensor, sigma: Tensor) -> Tensor:
    """The covariance B Diag(sigma^2) B^T, for a rotation or a unit triangular B."""
    return (basis * sigma.square().unsqueeze(-2)) @ basis.mT


def likelihood_loss(decorrelated: Tensor, sigma: Tensor) -> Tensor:
    """Equation 3, given the error in the basis in which the covariance is Diag(sigma^2)."""
    return ((decorrelated / sigma).square() + 2 * sigma.log()).sum(-1)


def angle_penalty(angles: Tensor) -> Tensor:
    """Equation 4. It is soft because about 3% of orientations lie outside the box."""
    return ANGLE_PENALTY * (angles.abs() - ANGLE_LIMIT).relu().sum(-1)


def best_scale(error: NDArray[np.float64], covariance: NDArray[np.float64]) -> float:
    """Equation 7 in closed form: the mean squared Mahalanobis distance over three."""
    return float(squared_mahalanobis(error, covariance).mean() / 3)


def rescale(covariance: NDArray[np.float64], beta: float) -> NDArray[np.float64]:
    """Multiply by beta, then raise every sigma to the contract's floor."""
    variances, axes = np.linalg.eigh(beta * covariance)
    floored = np.maximum(variances, SIGMA_FLOOR**2)
    return np.asarray((axes * floored[:, None]) @ axes.mT, np.float64)
