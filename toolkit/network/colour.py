"""CIE Lab (D65) to sRGB and back without branches, for use inside the graph."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from toolkit.domain.colour import LAB_KNEE, LAB_TO_F, SRGB_KNEE, WHITE, XYZ_TO_RGB
from toolkit.network.fixed_linear import FixedLinear


class LabToSrgb(nn.Module):
    """(N, 3) Lab values to sRGB, each channel clipped to 0-1."""

    def __init__(self) -> None:
        super().__init__()
        self.to_f = FixedLinear(LAB_TO_F, 16 / 116)
        self.to_rgb = FixedLinear(XYZ_TO_RGB * WHITE)

    def linear(self, lab: Tensor) -> Tensor:
        """Linear light, which may exceed 1."""
        f = self.to_f(lab)
        # f³ if f > knee else 3 knee² (f - 4/29)
        above_knee = f.clamp(min=LAB_KNEE)
        relative_xyz = above_knee * above_knee * above_knee + 3 * LAB_KNEE**2 * (f - above_knee)
        return self.to_rgb(relative_xyz).relu()

    def forward(self, lab: Tensor) -> Tensor:
        linear = self.linear(lab)
        # 12.92 c if c <= knee else 1.055 c^(1/2.4) - 0.055; the right one is the smaller.
        curve = 1.055 * torch.exp(torch.log(linear.clamp(min=SRGB_KNEE)) * (1 / 2.4)) - 0.055
        # The two ends are clipped apart: clamp(0, 1) becomes RELU_0_TO_1, which GPUs refuse.
        return torch.minimum(12.92 * linear, curve).clamp(max=1.0)


class LinearToLab(nn.Module):
    """(N, 3) linear sRGB to Lab, for colours above Lab's knee at L* 8."""

    def __init__(self) -> None:
        super().__init__()
        x, y, z = np.linalg.inv(XYZ_TO_RGB * WHITE)
        self.to_xyz = FixedLinear([x, y, z])
        self.differences = FixedLinear([116 * 3 * y, 500 * (x - y), 200 * (y - z)])
        self.first = FixedLinear([[0, 1, 0], [1, 0, 0], [0, 0, 1]])
        self.second = FixedLinear([[0, 1, 0]] * 3)
        self.offset = FixedLinear(np.eye(3), [-16, 0, 0])

    def forward(self, linear: Tensor) -> Tensor:
        f = torch.exp(torch.log(self.to_xyz(linear)).clamp(min=3 * math.log(LAB_KNEE)) / 3)
        # p - q = (p³ - q³) / (p² + pq + q²). Half precision would lose a* in the plain difference.
        p, q = self.first(f), self.second(f)
        inverse = torch.exp(-torch.log(p * (p + q) + q * q).clamp(min=-10.0))
        return self.offset(self.differences(linear) * inverse)
