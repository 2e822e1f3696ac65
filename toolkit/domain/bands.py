"""Skin-tone bands by the individual typology angle, ITA = atan((L* - 50) / b*)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

BANDS = ("very light", "light", "intermediate", "tan", "brown", "dark")
BAND_EDGES = (55.0, 41.0, 28.0, 10.0, -30.0)  # degrees; a band lies above its edge


def band_of(lab: ArrayLike) -> NDArray[np.int64]:
    """Index into `BANDS` for colours of shape (..., 3)."""
    colours = np.asarray(lab, dtype=np.float64)
    ita = np.degrees(np.arctan2(colours[..., 0] - 50, colours[..., 2]))
    bands: NDArray[np.int64] = (ita[..., None] <= np.array(BAND_EDGES)).sum(axis=-1)
    return bands
