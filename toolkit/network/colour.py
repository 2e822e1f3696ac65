"""CIE Lab (D65) to sRGB without branches, for use inside the graph."""

import numpy as np
import torch
from torch import Tensor, nn

from toolkit.network.fixed_linear import FixedLinear

_WHITE = np.array([0.3127, 0.3290, 1 - 0.3127 - 0.3290]) / 0.3290
_LAB_TO_F = np.array([[1 / 116, 1 / 500, 0], [1 / 116, 0, 0], [1 / 116, 0, -1 / 200]])
_XYZ_TO_RGB = np.array(  # IEC 61966-2-1
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
)
_LAB_KNEE = 6 / 29
_SRGB_KNEE = 0.0031308


class LabToSrgb(nn.Module):
    """(N, 3) Lab values to sRGB, each channel clipped to 0-1."""

    def __init__(self) -> None:
        super().__init__()
        self.to_f = FixedLinear(_LAB_TO_F, 16 / 116)
        self.to_rgb = FixedLinear(_XYZ_TO_RGB * _WHITE)

    def forward(self, lab: Tensor) -> Tensor:
        f = self.to_f(lab)
        # f³ if f > knee else 3 knee² (f - 4/29)
        above_knee = f.clamp(min=_LAB_KNEE)
        relative_xyz = above_knee * above_knee * above_knee + 3 * _LAB_KNEE**2 * (f - above_knee)
        linear = self.to_rgb(relative_xyz).relu()
        # 12.92 c if c <= knee else 1.055 c^(1/2.4) - 0.055; the right one is the smaller.
        curve = 1.055 * torch.exp(torch.log(linear.clamp(min=_SRGB_KNEE)) * (1 / 2.4)) - 0.055
        # The two ends are clipped apart: clamp(0, 1) becomes RELU_0_TO_1, which GPUs refuse.
        return torch.minimum(12.92 * linear, curve).clamp(max=1.0)
