"""What one training step minimises."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from toolkit.models.network import SkinNet
from toolkit.training.augmentation import paired_views
from toolkit.training.consistency import consistency_loss


class Objective(nn.Module):
    """A network and its loss as one module, which is what distributed training wraps."""

    def __init__(self, network: SkinNet, augment: bool) -> None:
        super().__init__()
        self.network = network
        self.augment = augment

    def forward(
        self, crops: NDArray[np.uint8], labels: NDArray[np.float64], rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        """The loss to minimise, and for the record the batch's mean ΔE and mean head loss."""
        device, head = self.network.device, self.network.head
        lab = torch.tensor(labels, dtype=torch.float32, device=device)
        if self.augment:
            crops, spoiled = paired_views(crops, rng)
            lab = lab.repeat(2, 1)
        features = self.network.trunk(torch.tensor(crops, device=device).float()).float()
        # Only the trunk runs in mixed precision: bfloat16 holds an L* of 70 to within 0.25.
        with torch.autocast(device.type, enabled=False):
            mean = head.mean(features)
            loss = head.loss(features, lab).mean()
            record = torch.stack(((lab - mean).norm(dim=-1).mean(), loss)).detach()
            if self.augment:
                bad_light = torch.tensor(spoiled, device=device)
                loss = loss + consistency_loss(mean, head.log_det(features), bad_light)
        return loss, record
