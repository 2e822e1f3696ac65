"""Confine what a study changes to the skin that it covers.

A model knows a photo's answer, and not its person's true L*. Near the end of the range, a photo may
as well be of somebody whom the study lacks. So the colour's freedom starts only some way inside.
"""

import copy

import numpy as np
import torch
from numpy.typing import NDArray

from toolkit.domain.colour import Floats
from toolkit.domain.coverage import Spans, depth, lacking
from toolkit.domain.threshold import Curve, threshold_at
from toolkit.network.checkpoint_info import Calibration
from toolkit.network.correction import Correction
from toolkit.network.skin_net import SkinNet
from toolkit.training.adaptation import Change

# The ΔE by which a colour may move, by the depth of its L* in the range. Answers stray by a σ of 4.
# Any steeper, and the curve would magnify the rounding of L* in exported files.
REACH = (-5, 0.0), (0, 0.9), (10, 0.9), (50, 20.9)
FADE = 10  # the L* over which one calibration gives way to the other

_LIGHTNESS = np.arange(101.0)  # whole numbers are exact in half precision


def corrected(start: SkinNet, offset: Floats, change: Change, covered: Spans) -> SkinNet:
    """`start`, with `offset` for all skin, and the rest of `change` for that which is covered."""
    reach = _curve(threshold_at(depth(covered, _LIGHTNESS), 0, REACH))
    correction, network = Correction(start.trunk.width, reach), copy.deepcopy(start)
    values = {"offset": offset, "change.weight": change[0], "change.bias": change[1] - offset}
    correction.load_state_dict({name: torch.tensor(value) for name, value in values.items()})
    network.corrections.append(correction)
    curves = (*start.architecture.corrections, reach)
    network.architecture = start.architecture.model_copy(update={"corrections": curves})
    return network.eval()


def confined(new: Calibration, old: Calibration, offset: Floats, covered: Spans) -> Calibration:
    """The study's calibration for the skin that it covers, and the starting model's elsewhere.

    A smaller Σ fades out before the range ends, and a larger one only beyond it.
    """
    if not lacking(covered):
        return new
    both = (new, _LIGHTNESS), (old, _LIGHTNESS - round(offset[0]))
    scales = np.array([threshold_at(at, np.log(c.beta), c.beta_offsets) for c, at in both])
    limits = np.array([threshold_at(at, c.threshold, c.threshold_offsets) for c, at in both])
    inside = depth(covered, _LIGHTNESS) / FADE
    share = np.clip(inside + (new.beta > old.beta), 0, 1)
    at = np.unique(np.concatenate([*map(_bends, (share, *limits))]))
    scale, limit = (share * own + (1 - share) * kept for own, kept in (scales, limits))
    shared = None
    if new.shared_error and old.shared_error:
        shared = np.maximum(new.shared_error, old.shared_error).tolist()
    return Calibration(
        beta=old.beta,
        beta_offsets=_curve(scale - np.log(old.beta)),
        threshold=old.threshold,
        threshold_offsets=tuple(zip(at, (limit - old.threshold)[at].round(3), strict=True)),
        flag_rate=new.flag_rate,
        shared_error=shared,
    )


def _bends(heights: Floats) -> NDArray[np.intp]:
    return np.flatnonzero(abs(np.diff(heights, 2, prepend=heights[0], append=heights[-1])) > 1e-6)


def _curve(heights: Floats) -> Curve:
    """Heights over `_LIGHTNESS` as a few points: at least three, for `Offset`'s copies."""
    at = np.union1d(_bends(heights), (0, 50, 100))
    return tuple(zip(at.tolist(), heights[at].round(3).tolist(), strict=True))
