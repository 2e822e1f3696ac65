"""What one training step minimises."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from toolkit.network.skin_net import SkinNet
from toolkit.training.augmentation.anatomy import anatomy
from toolkit.training.augmentation.views import new_views
from toolkit.training.unlabelled import Supposed

# Each loss's weight against the likelihood, and the L* beyond which an error pulls no harder.
ESTIMATE_WEIGHT, ESTIMATE_KNEE = 0.25, 10.0
STEADINESS_WEIGHT, STEADINESS_KNEE = 0.1, 3.0


class Objective(nn.Module):
    """A network and its loss as one module, which is what distributed training wraps."""

    def __init__(self, network: SkinNet, augment: bool) -> None:
        super().__init__()
        self.network = network
        self.face = anatomy(network.trunk.window, network.device) if augment else None

    def forward(
        self, crops: NDArray[np.uint8], labels: NDArray[np.float64], others: Supposed | None = None
    ) -> tuple[Tensor, Tensor]:
        """The loss to minimise, and for the record the labelled photos' mean ΔE and mean loss."""
        device, trunk, head = self.network.device, self.network.trunk, self.network.head
        count, relighting = len(crops), None

        def floats(values: NDArray[np.float64]) -> Tensor:
            return torch.tensor(values, dtype=torch.float32, device=device)

        if others is not None:
            relighting = floats(np.r_[0 * labels, others.relighting])
            crops, labels = np.r_[crops, others.crops], np.r_[labels, others.lab]
        pictures, lab = torch.tensor(crops, device=device), floats(labels)
        if self.face is None:
            features = trunk(pictures.float()).float()
        else:
            with torch.autocast(device.type, enabled=False):
                views = new_views(pictures, self.face, relighting)
            features = trunk.read(views).float()

        # Only the trunk runs in mixed precision: bfloat16 holds an L* of 70 to within 0.25.
        with torch.autocast(device.type, enabled=False):
            losses, errors = head.loss(features, lab), (lab - head.mean(features)).norm(dim=-1)
            loss = losses.mean()
            if others is not None:
                loss = loss + self._prior_loss(features[count:], floats(others.estimate))
        return loss, torch.stack((errors[:count].mean(), losses[:count].mean())).detach()

    def _prior_loss(self, features: Tensor, estimate: Tensor) -> Tensor:
        """Without the skin's colour, both views of a face should give its estimated L*.

        Colour explains so much of a lesson that the rest of the face would be learned slowly.
        """
        trunk = self.network.trunk
        blind = functional.pad(features[:, : trunk.width - trunk.of_colour], (0, trunk.of_colour))
        prior = self.network.head.mean(blind)[:, 0]
        first, second = prior.view(2, -1)
        misfit = functional.huber_loss(prior, estimate, delta=ESTIMATE_KNEE)
        unsteadiness = functional.huber_loss(first, second, delta=STEADINESS_KNEE)
        return ESTIMATE_WEIGHT * misfit + STEADINESS_WEIGHT * unsteadiness
