"""What one training step minimises."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from toolkit.network.skin_net import SkinNet
from toolkit.training import consistency
from toolkit.training.augmentation.anatomy import anatomy
from toolkit.training.augmentation.recolouring import undo_recolouring
from toolkit.training.augmentation.views import new_views
from toolkit.training.unlabelled import Pairs

RECOLOURING = 0.5  # σ of the logarithm of an unlabelled skin's gain: about 12 in L*
EASING_IN = 0.25  # share of the steps. At once, steadiness would stop anything from being learned


class Objective(nn.Module):
    """A network and its loss as one module, which is what distributed training wraps."""

    def __init__(self, network: SkinNet, augment: bool) -> None:
        super().__init__()
        self.network = network
        self.face = anatomy(network.trunk.window, network.device) if augment else None

    def forward(
        self,
        crops: NDArray[np.uint8],
        labels: NDArray[np.float64],
        unlabelled: Pairs | None = None,
        progress: float = 1.0,
    ) -> tuple[Tensor, Tensor]:
        """The loss to minimise, and for the record the batch's mean ΔE and mean head loss."""
        device, head, count = self.network.device, self.network.head, len(crops)
        lab = torch.tensor(labels, dtype=torch.float32, device=device)
        if self.face is None:
            features = self.network.trunk(torch.tensor(crops, device=device).float())
            return self._labelled_loss(features.float(), lab)

        first, second, change = crops, crops, torch.zeros(count, device=device)
        if unlabelled is not None:
            first, second = np.r_[crops, unlabelled.first], np.r_[crops, unlabelled.second]
            chosen = torch.rand(len(first) - count, device=device) < unlabelled.trust.recoloured
            change = torch.cat([change, RECOLOURING * torch.randn_like(chosen.float()) * chosen])
        with torch.autocast(device.type, enabled=False):
            views, badness = zip(
                *(
                    new_views(torch.tensor(c, device=device), change, self.face)
                    for c in (first, second)
                ),
                strict=True,
            )
        features = self.network.trunk.read(torch.cat(views)).float().unflatten(0, (2, -1))
        loss, record = self._labelled_loss(features[:, :count].flatten(0, 1), lab.repeat(2, 1))
        with torch.autocast(device.type, enabled=False):
            mean, log_det = head.mean(features), head.log_det(features.flatten(0, 1))
            loss = loss + consistency.agreement_loss(mean[:, :count])
            if log_det is not None:
                loss = loss + consistency.doubt_loss(log_det.view(2, -1), torch.stack(badness))
            if unlabelled is not None:
                wanted = torch.tensor(unlabelled.lightness, dtype=torch.float32, device=device)
                natural = undo_recolouring(mean[:, count:, 0], change[count:])
                misfit = consistency.lightness_loss(natural, wanted, unlabelled.levelled)
                loss = loss + unlabelled.trust.weight * misfit
                loss = loss + min(progress / EASING_IN, 1) * consistency.steadiness_loss(mean)
        return loss, record

    def _labelled_loss(self, features: Tensor, lab: Tensor) -> tuple[Tensor, Tensor]:
        head = self.network.head
        # Only the trunk runs in mixed precision: bfloat16 holds an L* of 70 to within 0.25.
        with torch.autocast(lab.device.type, enabled=False):
            loss = head.loss(features, lab).mean()
            error = (lab - head.mean(features)).norm(dim=-1).mean()
        return loss, torch.stack((error, loss)).detach()
