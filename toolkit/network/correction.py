"""What a study adds to a model's colour."""

import torch
from torch import Tensor, nn

from toolkit.domain.threshold import Offsets
from toolkit.network.fixed_linear import FixedLinear
from toolkit.network.tail import Offset


class Correction(nn.Module):
    """One offset for everybody, and then a change that is cut to a length.

    `reach` gives that length, in ΔE, as a curve along L*. Whatever the weights and the photo, the
    colour moves no further.
    """

    offset: Tensor

    def __init__(self, width: int, reach: Offsets) -> None:
        super().__init__()
        self.register_buffer("offset", torch.zeros(3))
        self.change = nn.utils.skip_init(nn.Linear, width, 3)
        self.reach = Offset(reach, copies=3)
        self.add_up = FixedLinear([[1, 1, 1]] * 3)

    def forward(self, lab: Tensor, features: Tensor) -> Tensor:
        lab, change = lab + self.offset, self.change(features)
        reach = self.reach(lab)
        squared = torch.maximum(self.add_up(change * change), reach * reach) + 1e-3
        # change * min(1, reach / |change|), without a division
        corrected: Tensor = lab + change * (reach * torch.exp(-0.5 * torch.log(squared)))
        return corrected
