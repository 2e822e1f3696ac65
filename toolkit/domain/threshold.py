"""The threshold on log_det: one number, plus an offset that depends on the predicted L*."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Points (L*, offset) by rising L*, joined by straight lines and level beyond the ends.
Offsets = Sequence[tuple[float, float]]


def threshold_at(lightness: ArrayLike, threshold: float, offsets: Offsets) -> NDArray[np.float64]:
    """The threshold for each predicted L*. Without offsets it is flat."""
    knots, heights = np.transpose(offsets or [(0.0, 0.0)])
    return np.asarray(threshold + np.interp(np.asarray(lightness, np.float64), knots, heights))
