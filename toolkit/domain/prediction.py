"""What the model says about one face."""

from dataclasses import dataclass

import numpy as np

from toolkit.domain.bands import BANDS
from toolkit.domain.colour import Floats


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
        return float(np.sqrt(self.axis @ self.covariance @ self.axis))

    @property
    def band(self) -> str | None:
        """The likeliest skin-tone band, where the model has a confidence head."""
        return None if self.band_probability is None else BANDS[self.band_probability.argmax()]


def hex_colour(srgb: Floats) -> str:
    """An sRGB colour, 0-1, as "#rrggbb"."""
    return "#" + bytes(np.rint(255 * srgb.clip(0, 1)).astype(np.uint8)).hex()
