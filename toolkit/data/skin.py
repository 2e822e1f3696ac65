"""Whether readings can be skin, whatever their sheet declares.

The limits leave room around all 15,256 readings of the International Skin Spectra Archive, which
span L* 22-74, chroma 5-31 and hue 23-83°, and around the mean of each of its studies and sites.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from toolkit_export.base.errors import InputError

NOT_SKIN = "no skin has this colour, which may be a calibration tile's"

_LIGHTEST = 85
_CHROMA = (2.5, 45)
_HUE = (5, 105)  # degrees
_HIGHEST_MEDIAN_B = 35  # the archive's highest single b* is 29, and its median hue is 59
# The archive's median chroma of faces at each lightness.
_USUAL_CHROMA = ((30, 33.5, 37.5, 42.5, 50, 58, 62, 66), (9, 12, 17, 20, 22, 21, 20, 18))


def can_be_skin(lab: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each of (N, 3) readings, whether anybody's skin could give it."""
    chroma, hue = _chroma_and_hue(lab)
    inside = (chroma >= _CHROMA[0]) & (chroma <= _CHROMA[1]) & (hue >= _HUE[0]) & (hue <= _HUE[1])
    return np.asarray(inside & (lab[:, 0] <= _LIGHTEST))


def check_panel(path: Path, people: ArrayLike, lab: NDArray[np.float64]) -> None:
    """Refuse readings that, taken together, are skin on another scale or in another order."""
    lightness, a, b = lab.T
    like_lch = (lightness <= 100) & (a > 0) & (a < _CHROMA[1]) & (b > _HIGHEST_MEDIAN_B)
    if like_lch.sum() > len(lab) / 2:
        raise InputError(
            f"{path} has b* above {_HIGHEST_MEDIAN_B} in most rows, which no skin has. The columns "
            "seem to hold L*C*h. Export the readings as CIE L*a*b*."
        )
    skin = can_be_skin(lab)
    panel = pd.DataFrame(lab[skin]).groupby(np.asarray(people)[skin]).median().to_numpy()
    count = len(panel)
    if count < 3:  # one or two people can be as red or as pale as a mistake would make them
        return
    chroma, hue = _chroma_and_hue(panel)
    # The fewer the people, the further their mean strays by chance.
    if hue.mean() < (limit := 39.5 - 9.5 / count**0.5):
        raise InputError(
            f"The {count:,} people in {path} have a mean hue of {hue.mean():.0f}°, and measured "
            f"skin gives at least {limit:.0f}°. a* and b* seem to be swapped: check the header."
        )
    share = np.mean(chroma / np.interp(panel[:, 0], *_USUAL_CHROMA))
    if share < (limit := 0.77 - 0.3 / count**0.5):
        raise InputError(
            f"The {count:,} people in {path} have {share:.0%} of the chroma usual for their "
            f"lightness, and measured skin has at least {limit:.0%}. The columns seem to hold "
            "Hunter Lab. Export the readings as CIE L*a*b*."
        )


def _chroma_and_hue(lab: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return np.hypot(lab[:, 1], lab[:, 2]), np.degrees(np.arctan2(lab[:, 2], lab[:, 1]))
