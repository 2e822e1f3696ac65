"""What the model says about one face."""

import math
from dataclasses import dataclass

import numpy as np

from toolkit.domain.bands import BANDS
from toolkit.domain.bar import bar_length_of, colour_bar
from toolkit.domain.colour import Floats, lab_to_srgb, sigma_along
from toolkit.domain.contract import DET_CEILING
from toolkit.domain.threshold import threshold_of
from toolkit_export.contract import Contract


@dataclass(frozen=True, eq=False, kw_only=True)
class SkinColour:
    """The contract's outputs."""

    lab: Floats  # (3,)
    srgb: Floats  # (3,), 0-1
    covariance: Floats  # (3, 3)
    log_det: float
    det: float
    axis: Floats  # (3,)
    bar_lab: Floats  # (11, 3)
    bar_srgb: Floats  # (11, 3), 0-1
    uncertain: bool
    shade_score: Floats | None = None  # (K,), in the catalogue's order
    band_probability: Floats | None = None  # (6,)
    confidence: float | None = None

    @property
    def hex(self) -> str:
        """The colour for display, such as "#c68e6f"."""
        return hex_colour(self.srgb)

    @property
    def sigma(self) -> float:
        """The standard deviation along `axis`, in ΔE."""
        return float(sigma_along(self.axis, self.covariance))

    @property
    def band(self) -> str | None:
        """The likeliest skin-tone band, where the model has a confidence head."""
        return None if self.band_probability is None else BANDS[self.band_probability.argmax()]


def skin_colour(lab: Floats, covariance: Floats, contract: Contract) -> SkinColour:
    """The outputs that a model with this contract would give for this mean and covariance."""
    variances, axes = np.linalg.eigh(covariance)
    axis = axes[:, 2] * math.copysign(1, axes[0, 2])
    bar = colour_bar(lab, axis, math.sqrt(variances[2]), bar_length_of(contract))
    log_det = float(np.log(variances).sum())
    return SkinColour(
        lab=lab,
        srgb=lab_to_srgb(lab),
        covariance=covariance,
        log_det=log_det,
        det=min(math.exp(log_det), DET_CEILING),
        axis=axis,
        bar_lab=bar,
        bar_srgb=lab_to_srgb(bar),
        uncertain=bool(log_det > threshold_of(contract, lab[0])),
    )


def hex_colour(srgb: Floats) -> str:
    """An sRGB colour, 0-1, as "#rrggbb"."""
    return "#" + bytes(np.rint(255 * srgb.clip(0, 1)).astype(np.uint8)).hex()
