"""One head for each way of turning features into a colour and its covariance."""

from typing import Literal

import torch
from torch import Tensor, nn

from toolkit.network.gaussian import angle_penalty, compose, likelihood_loss, rotation

Method = Literal["none", "isotropic", "cholesky", "dropout", "sampling-free", "euler"]

# Heads start at a typical skin colour and work in units of its spread, so that the weights
# which training has to reach are of order one.
TYPICAL_LAB = (55.0, 11.0, 16.0)
LAB_SPREAD = (10.0, 3.0, 4.0)
STARTING_SIGMA = (8.0, 3.0, 4.0)
SMALLEST_SIGMA = 0.01
DROPOUT_SAMPLES = 100


def _quiet_linear(width: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(width, outputs)
    nn.init.normal_(layer.weight, std=0.1 / width)
    nn.init.zeros_(layer.bias)
    return layer


class Mean(nn.Module):
    """Features to Lab."""

    typical: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = _quiet_linear(width, 3)
        self.register_buffer("typical", torch.tensor([TYPICAL_LAB]))
        self.register_buffer("spread", torch.tensor([LAB_SPREAD]))

    def forward(self, features: Tensor) -> Tensor:
        offset: Tensor = self.linear(features)
        return offset * self.spread + self.typical


class Sigma(nn.Module):
    """Features to standard deviations, through a ReLU."""

    least = 0.0  # a floor outside training; see `Architecture.least_sigma`

    def __init__(self, width: int, start: tuple[float, ...]) -> None:
        super().__init__()
        self.linear = _quiet_linear(width, len(start))
        with torch.no_grad():
            self.linear.bias.copy_(torch.tensor(start))

    def forward(self, features: Tensor) -> Tensor:
        raw: Tensor = self.linear(features)
        if not self.training:
            return (raw + SMALLEST_SIGMA).clamp(min=max(self.least, SMALLEST_SIGMA))
        # The gradient passes straight through, or a sigma that touched its floor would stay there.
        return (raw.relu() + SMALLEST_SIGMA).detach() + (raw - raw.detach())


class Head(nn.Module):
    """Plain regression on squared error, and the base of every other head."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.mean = Mean(width)

    def loss(self, features: Tensor, lab: Tensor) -> Tensor:
        """The training loss of each case, (N,)."""
        error: Tensor = lab - self.mean(self.dropout(features))
        return error.square().sum(-1)

    def covariance(self, features: Tensor) -> Tensor | None:
        """The uncalibrated covariance, (N, 3, 3), where the method has one."""
        return None


class AleatoricHead(Head):
    """A head that learns its covariance."""

    def __init__(self, width: int, dropout: float, start: tuple[float, ...]) -> None:
        super().__init__(width, dropout)
        self.sigma = Sigma(width, start)


class IsotropicHead(AleatoricHead):
    """One sigma for every direction."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__(width, dropout, (sum(STARTING_SIGMA) / 3,))

    def loss(self, features: Tensor, lab: Tensor) -> Tensor:
        features = self.dropout(features)
        return likelihood_loss(lab - self.mean(features), self.sigma(features))

    def covariance(self, features: Tensor) -> Tensor:
        return torch.diag_embed(self.sigma(features).square().expand(-1, 3))


class CholeskyHead(AleatoricHead):
    """Covariance L D L^T, with L unit lower triangular."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__(width, dropout, STARTING_SIGMA)
        self.lower = _quiet_linear(width, 3)

    def loss(self, features: Tensor, lab: Tensor) -> Tensor:
        features = self.dropout(features)
        e1, e2, e3 = (lab - self.mean(features)).unbind(-1)
        l21, l31, l32 = self.lower(features).unbind(-1)
        z2 = e2 - l21 * e1
        z3 = e3 - l31 * e1 - l32 * z2
        return likelihood_loss(torch.stack((e1, z2, z3), -1), self.sigma(features))

    def covariance(self, features: Tensor) -> Tensor:
        l21, l31, l32 = self.lower(features).unbind(-1)
        one, zero = torch.ones_like(l21), torch.zeros_like(l21)
        lower = torch.stack((one, zero, zero, l21, one, zero, l31, l32, one), -1)
        return compose(lower.view(-1, 3, 3), self.sigma(features))


class DropoutHead(Head):
    """The covariance of predictions under sampled dropout masks.

    Dropout comes after the trunk, so the trunk runs once. The masks are fixed, so a photo gets
    the same answer alone, in a batch and tomorrow.
    """

    masks: Tensor

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__(width, dropout)
        draws = torch.rand(DROPOUT_SAMPLES, width, generator=torch.Generator().manual_seed(0))
        self.register_buffer("masks", (draws >= dropout) / (1 - dropout), persistent=False)

    def covariance(self, features: Tensor) -> Tensor:
        samples: Tensor = self.mean(features.unsqueeze(1) * self.masks)
        centred = samples - samples.mean(1, keepdim=True)
        return _definite(centred.mT @ centred / (DROPOUT_SAMPLES - 1))


class SamplingFreeHead(Head):
    """Dropout's variance, propagated through the last layer (Postels et al.)."""

    def covariance(self, features: Tensor) -> Tensor:
        rate = self.dropout.p
        jacobian = self.mean.linear.weight * self.mean.spread.T
        return _definite(compose(jacobian, features * (rate / (1 - rate)) ** 0.5))


class EulerHead(AleatoricHead):
    """Three sigmas, and the three Euler angles that turn them."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__(width, dropout, STARTING_SIGMA)
        self.angles = _quiet_linear(width, 3)

    def components(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The mean, uncalibrated sigmas and angles, each (N, 3), by ops that phone GPUs accept."""
        return self.mean(features), self.sigma(features), self.angles(features)

    def loss(self, features: Tensor, lab: Tensor) -> Tensor:
        mean, sigma, angles = self.components(self.dropout(features))
        along_axes = ((lab - mean).unsqueeze(-1) * rotation(angles)).sum(-2)
        return likelihood_loss(along_axes, sigma) + angle_penalty(angles)

    def covariance(self, features: Tensor) -> Tensor:
        return compose(rotation(self.angles(features)), self.sigma(features))


def _definite(covariance: Tensor) -> Tensor:
    """Dropout gives a singular covariance when fewer than three features are active."""
    return covariance + SMALLEST_SIGMA**2 * torch.eye(3, device=covariance.device)


HEADS: dict[Method, type[Head]] = {
    "none": Head,
    "isotropic": IsotropicHead,
    "cholesky": CholeskyHead,
    "dropout": DropoutHead,
    "sampling-free": SamplingFreeHead,
    "euler": EulerHead,
}
# These differ only in how they read a network that was trained on squared error.
SQUARED_ERROR_METHODS: tuple[Method, ...] = ("none", "dropout", "sampling-free")
