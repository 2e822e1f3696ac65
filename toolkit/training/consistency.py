"""What two views of one photo must have in common, whatever its label."""

import torch
from torch import Tensor

AGREEMENT_WEIGHT = 0.2  # nats of likelihood for each unit of Delta E between the views
DOUBT_WEIGHT = 1.5
DOUBT_MARGIN = 1.0  # of log|covariance|


def consistency_loss(mean: Tensor, log_det: Tensor | None, spoiled: Tensor) -> Tensor:
    """The penalty on a batch from `augmentation.paired_views`.

    `mean` is (2n, 3), `log_det` (2n,) where the method has one, and `spoiled` (n,). Views in
    ordinary light should give one colour, and a spoiled view more doubt than its partner.
    """
    first, second = mean.chunk(2)
    distance = torch.linalg.vector_norm(first - second, dim=1)
    loss: Tensor = AGREEMENT_WEIGHT * (distance * ~spoiled).mean()
    if log_det is not None:
        before, after = log_det.chunk(2)
        shortfall = torch.relu(before.detach() + DOUBT_MARGIN - after)
        loss = loss + DOUBT_WEIGHT * (shortfall * spoiled).mean()
    return loss
