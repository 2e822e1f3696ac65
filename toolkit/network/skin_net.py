"""The skin network: a trunk, a head and, optionally, a confidence head."""

from typing import Annotated

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from toolkit.domain.threshold import Curve
from toolkit.failure.networks import confidence_head
from toolkit.network.correction import Correction
from toolkit.network.heads import HEADS, AleatoricHead, Method
from toolkit.network.trunks import build_trunk
from toolkit_export.base.records import StrictRecord

INFERENCE_BATCH = 64
CONFIDENCE_SHAPE = (32, 2)  # units and hidden layers: small, as it runs in float on the phone

Gaussians = tuple[NDArray[np.float64], NDArray[np.float64] | None]


class Architecture(StrictRecord):
    """Everything needed to rebuild a network before its weights are loaded."""

    trunk: str = "contrast"
    method: Method = "euler"
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    confidence: bool = False
    # Where people are few, as the darkest are, a learned σ can shrink below an instrument's own.
    least_sigma: Annotated[float, Field(ge=0)] = 0.0
    corrections: tuple[Annotated[Curve, Field(min_length=2)], ...] = ()  # the reach of each


class SkinNet(nn.Module):
    """Aligned faces, NHWC and 0-255, to a Gaussian over Lab."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.trunk = build_trunk(architecture.trunk)
        width = self.trunk.width
        self.head = HEADS[architecture.method](width, architecture.dropout)
        if isinstance(self.head, AleatoricHead):
            self.head.sigma.least = architecture.least_sigma
        self.corrections = nn.ModuleList(Correction(width, r) for r in architecture.corrections)
        self.confidence = (
            confidence_head(width, *CONFIDENCE_SHAPE) if architecture.confidence else None
        )

    @property
    def device(self) -> torch.device:
        return self.head.mean.typical.device

    def colour(self, features: Tensor) -> Tensor:
        """The head's mean, after the correction of each study that tuned the model."""
        lab: Tensor = self.head.mean(features)
        for correction in self.corrections:
            lab = correction(lab, features)
        return lab

    def with_confidence(self, confidence: bool) -> "SkinNet":
        """A copy with or without a confidence head."""
        network = SkinNet(self.architecture.model_copy(update={"confidence": confidence}))
        network.load_state_dict(self.state_dict(), strict=False)
        return network.eval()

    @torch.no_grad()
    def features(self, crops: NDArray[np.uint8]) -> Tensor:
        """The trunk's output for any number of crops."""
        starts = range(0, len(crops), INFERENCE_BATCH)
        batches = (crops[start : start + INFERENCE_BATCH] for start in starts)
        return torch.cat(
            [self.trunk(torch.tensor(batch, device=self.device).float()) for batch in batches]
        )

    @torch.no_grad()
    def gaussians(self, features: Tensor) -> Gaussians:
        """The uncalibrated output, in float64."""
        mean, covariance = self.colour(features), self.head.covariance(features)
        return _float64(mean), None if covariance is None else _float64(covariance)


def _float64(values: Tensor) -> NDArray[np.float64]:
    return values.cpu().numpy().astype(np.float64)
