"""Measures of masks and label maps, in which a small class counts as much as a large one."""

import numpy as np

from toolkit_export.base.batches import Array

_MOST_TIED = 0.1  # of a picture's pixels, so that an unsure network's mask is judged too
_SMALLEST_REGION = 0.001  # of a picture's pixels; a smaller class has no stable IoU
_FEWEST_CLEAR = 4  # pixels of a class, in all cases together
_FEWEST_UNSURE = 16  # the same, for a class that never wins clearly
_MOST_CLASSES = 256  # integers with more values are positions or counts


def iou(given: Array, wanted: Array, lead: Array, tie: float) -> float:
    """The mean over the classes in either mask, without the pixels whose lead is a tie."""
    clear = lead >= min(tie, np.quantile(lead, _MOST_TIED))
    given, wanted = given[clear], wanted[clear]
    classes, counts = np.unique(np.concatenate([given, wanted]), return_counts=True)
    shared = np.bincount(np.searchsorted(classes, wanted[given == wanted]), minlength=len(classes))
    union = counts - shared
    counted = union >= min(_SMALLEST_REGION * lead.size, union.max())
    return float((shared / union)[counted].mean())


def most_lost(given: Array, wanted: Array, lead: Array | None, tie: float) -> tuple[int, float]:
    """The class that loses the largest share of its pixels over all cases, and that share.

    Ties are set aside, but at most half of a class that is large enough to be a region.
    Without `lead` no pixel is known to be clear, so only such classes count.
    """
    classes = np.unique(wanted).tolist()
    region = max(_FEWEST_UNSURE, _SMALLEST_REGION * wanted[0].size)
    shares = {classes[0]: 0.0}
    for label in classes if lead is not None or len(classes) <= _MOST_CLASSES else ():
        its = wanted == label
        leads = np.zeros(its.sum()) if lead is None else lead[its]
        clear = leads >= (min(tie, np.median(leads)) if len(leads) >= region else tie)
        if clear.sum() >= _FEWEST_CLEAR:
            shares[label] = float(np.mean(given[its][clear] != label))
    return max(shares.items(), key=lambda item: item[1])
