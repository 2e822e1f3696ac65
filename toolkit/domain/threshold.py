"""The threshold on log_det: one number, plus an offset that depends on the predicted L*."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator

from toolkit_export.contract import Contract

# Points (L*, offset) by rising L*, joined by straight lines and level beyond the ends.
Offsets = Sequence[tuple[float, float]]


def _rising(offsets: Offsets) -> Offsets:
    if len(offsets) == 1 or any(a[0] >= b[0] for a, b in pairwise(offsets)):
        raise ValueError("a curve needs two or more points, by rising L*")
    return offsets


Curve = Annotated[tuple[tuple[float, float], ...], AfterValidator(_rising)]  # as files store it


def threshold_at(lightness: ArrayLike, threshold: float, offsets: Offsets) -> NDArray[np.float64]:
    """The threshold for each predicted L*. Without offsets it is flat."""
    knots, heights = np.transpose(offsets or [(0.0, 0.0)])
    return np.asarray(threshold + np.interp(np.asarray(lightness, np.float64), knots, heights))


def threshold_of(contract: Contract, lightness: ArrayLike) -> NDArray[np.float64]:
    """The same, for an exported model."""
    threshold = float(np.asarray(contract.metadata["threshold"]))
    offsets = np.asarray(contract.metadata.get("threshold_offsets", []), np.float64).tolist()
    return threshold_at(lightness, threshold, offsets)
