"""The network and all post-processing as one graph: a picture in, the contract's outputs out."""

import torch
from torch import Tensor, nn

from toolkit.data.shades import Shades
from toolkit.domain.contract import skin_contract
from toolkit.network.band_probability import BandProbability
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.colour_id import colour_id
from toolkit.network.heads import EulerHead
from toolkit.network.skin_net import INFERENCE_BATCH
from toolkit.network.tail import Offset, Tail
from toolkit_export.base.batches import Array, Arrays
from toolkit_export.base.errors import InputError

QUANTIZED = "trunk.convolutions"


class Fused(nn.Module):
    def __init__(
        self, checkpoint: Checkpoint, shades: Shades | None, bar_length: float | None
    ) -> None:
        super().__init__()
        network, calibration = checkpoint.network, checkpoint.info.calibration
        if not isinstance(network.head, EulerHead) or calibration is None:
            raise InputError(
                f"This model's method is `{network.architecture.method}`, which cannot fill the "
                "contract: `axis` and the colour bar need Σ's eigenvectors, and only `euler` gives "
                "them in operations that phones run. Train with --method euler; "
                "`toolkit evaluate` takes every method."
            )
        self.trunk, self.head, self.confidence = network.trunk, network.head, network.confidence
        self.corrections = network.corrections
        rescaled = calibration.beta_offsets
        self.log_beta = Offset(rescaled, copies=3) if rescaled else None
        self.contract = skin_contract(
            calibration.threshold,
            shades.names if shades else (),
            shades.lab.tolist() if shades else (),
            offsets=calibration.threshold_offsets,
            shared_error=calibration.shared_error,
            window=self.trunk.window,
            confidence=self.confidence is not None,
            web_colours=bool(shades and shades.web_colours),
            bar_length=bar_length,
            shade_columns=shades.columns if shades else None,
            colour_id=colour_id(checkpoint),
        )
        self.tail = Tail(
            calibration.beta,
            calibration.threshold,
            shades.lab if shades else None,
            calibration.threshold_offsets,
            bar_length,
        )
        self.band_probability = BandProbability()

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        features = self.trunk(image)
        lab, sigma, angles = self.head.components(features)
        for correction in self.corrections:
            lab = correction(lab, features)
        if self.log_beta is not None:
            sigma = sigma * torch.exp(0.5 * self.log_beta(lab))
        outputs: dict[str, Tensor] = self.tail(lab, sigma, angles)
        if self.confidence is not None:
            covariance = outputs["covariance"].flatten(1)
            outputs["band_probability"] = self.band_probability(outputs["lab"], covariance)
            outputs["confidence"] = self.confidence(features)
        return outputs

    @torch.inference_mode()
    def run(self, crops: Array) -> Arrays:
        """The outputs for any number of aligned faces."""
        parts = [self(batch.float()) for batch in torch.tensor(crops).split(INFERENCE_BATCH)]
        return {name: torch.cat([part[name] for part in parts]).numpy() for name in parts[0]}


def fuse(
    checkpoint: Checkpoint, shades: Shades | None = None, bar_length: float | None = None
) -> Fused:
    return Fused(checkpoint, shades, bar_length).eval()
