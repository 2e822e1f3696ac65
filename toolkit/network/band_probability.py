"""The probability of each ITA band under the predicted Gaussian, for use inside the graph."""

import numpy as np
import torch
from torch import Tensor, nn

from toolkit.domain.bands import BAND_EDGES, BANDS
from toolkit.domain.contract import SIGMA_FLOOR
from toolkit.network.fixed_linear import FixedLinear


class BandProbability(nn.Module):
    """lab (N, 3) and covariance (N, 9) to probabilities (N, 6), light to dark.

    Where b* > 0, "ITA is above t" is the half-space (L* - 50) cos t - b* sin t > 0, whose
    probability is one normal integral. The approximation is to ignore b* < 0, which is not skin.
    """

    def __init__(self) -> None:
        super().__init__()
        edges = np.radians(BAND_EDGES)
        normals = np.stack([np.cos(edges), np.zeros_like(edges), -np.sin(edges)], axis=1)
        self.distance = FixedLinear(normals, -50 * normals[:, 0])
        self.variance = FixedLinear([np.outer(normal, normal).ravel() for normal in normals])
        bands = np.eye(len(BANDS))
        self.between_edges = FixedLinear(bands[:, :-1] - bands[:, 1:], bands[-1])
        self.total = FixedLinear(np.ones_like(bands))

    def forward(self, lab: Tensor, covariance: Tensor) -> Tensor:
        variance = self.variance(covariance).clamp(min=SIGMA_FLOOR**2)
        z = (self.distance(lab) * torch.rsqrt(variance)).clamp(-6.0, 6.0)
        above_edge = torch.sigmoid(z * (1.5976 + 0.070566 * (z * z)))  # Φ(z) within 0.0002
        probability = self.between_edges(above_edge).relu()
        return probability / self.total(probability)
