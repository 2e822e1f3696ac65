"""What the model says about one face."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from toolkit.domain.bands import BANDS

Values = NDArray[np.float64]


@dataclass(frozen=True, eq=False, kw_only=True)
class SkinColour:
    """The contract's outputs."""

    lab: Values  # (3,)
    srgb: Values  # (3,), 0-1
    covariance: Values  # (3, 3)
    log_det: float
    det: float
    axis: Values  # (3,)
    bar_lab: Values  # (11, 3)
    bar_srgb: Values  # (11, 3), 0-1
    uncertain: bool
    shade_score: Values | None = None  # (K,), in the catalogue's order
    band_probability: Values | None = None  # (6,)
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


def hex_colour(srgb: Values) -> str:
    """An sRGB colour, 0-1, as "#rrggbb"."""
    return "#" + bytes(np.rint(255 * srgb.clip(0, 1)).astype(np.uint8)).hex()
