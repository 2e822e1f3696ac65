"""The numbers by which Python and the packages fit a photo to a network's picture."""

import math

PADDING = 114  # the grey that YOLO's training pads with

_SAMPLES = 896  # along the picture's longer side, so that time does not grow with the photo
_MOST_FOR_A_PIXEL = 64  # the packages' sums are exact enough up to here


def most_samples(height: int, width: int) -> int:
    """Along each side of one pixel of the picture."""
    return min(math.ceil(_SAMPLES / max(height, width)), _MOST_FOR_A_PIXEL)
