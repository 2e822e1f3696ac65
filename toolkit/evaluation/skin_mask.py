"""Which pixels of an aligned face are skin, and the same face with only those made lighter."""

import cv2
import numpy as np
from numpy.typing import NDArray

from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE
from toolkit.photos.align import Pixels

Plane = NDArray[np.float32]

# Each pixel's place in eye distances: across from the face's middle, and down from the eyes.
_SPAN = (RIGHT_EYE[0] - LEFT_EYE[0]) * SIZE
_ROW, _COLUMN = np.indices((SIZE, SIZE)) + 0.5
_ACROSS, _DOWN = abs(_COLUMN - SIZE / 2) / _SPAN, (_ROW - LEFT_EYE[1] * SIZE) / _SPAN


def _oval(across: float, down: float, half_width: float, half_height: float) -> NDArray[np.bool_]:
    return np.asarray(np.hypot((_ACROSS - across) / half_width, (_DOWN - down) / half_height) < 1)


_CHEEKS = _oval(0.55, 0.55, 0.2, 0.2) | _oval(0, 0.3, 0.12, 0.25)
_MIDDLE = _oval(0, 0.4, 0.85, 1.15)  # hair and the backdrop seldom reach in here
_NECK = (_DOWN > 1) & (_ACROSS < 0.9)
_HEAD = _oval(0, 0.3, 1.1, 1.6) | _oval(1.05, 0.3, 0.27, 0.55) | _NECK
_EYES = _oval(0.5, 0, 0.27, 0.13)
_TEETH = _oval(0, 1.12, 0.36, 0.15)  # in shade they can have the skin's colour
_MOUTH = _oval(0, 1.12, 0.48, 0.22)

# How far skin may lie from the cheeks in log lightness (darker, lighter) and in tint.
_MIDDLE_REACH = (0.7, 0.8, 0.24)
_RIM_REACH = (0.6, 0.5, 0.19)
_MOUTH_REACH = (0.35, 0.15, 0.09)
_LEAST_TINT = 0.45  # of the cheeks' tint; walls, shirts and dark hair are greyer
_ROUGH = 0.025  # in log lightness between neighbours: strands of hair, and edges


def skin_mask(crop: Pixels) -> Plane:
    """0 to 1 for each pixel: the face, ears and neck, as far as they look like the cheeks."""
    lab = _lab(crop)
    level = np.log(lab[..., 0] + 16)
    # Shade scales a*, b* and L* + 16 alike, so the tint is the same in light and in shadow.
    tint = cv2.blur(lab[..., 1:] / (lab[..., :1] + 16), (3, 3))
    lighter = level - np.median(level[_CHEEKS])
    own = np.median(tint[_MIDDLE], axis=0)
    off_tint = np.linalg.norm(tint - own, axis=-1)
    tinted = tint @ own > _LEAST_TINT * own @ own

    def within(darkest: float, lightest: float, reach: float) -> NDArray[np.bool_]:
        return np.asarray((lighter > -darkest) & (lighter < lightest) & (off_tint < reach))

    smooth = cv2.blur(abs(level - cv2.blur(level, (3, 3))), (3, 3)) < _ROUGH
    rim = _HEAD & within(*_RIM_REACH) & tinted & (smooth | (_DOWN > 0))
    skin = np.where(_MIDDLE, within(*_MIDDLE_REACH), rim)
    never = _EYES | _TEETH | (_MOUTH & ~(within(*_MOUTH_REACH) & tinted))
    solid = cv2.morphologyEx((skin & ~never).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    parts = cv2.connectedComponents(solid, connectivity=4)[1]
    joined = np.isin(parts, parts[_MIDDLE]) & (solid > 0)
    soft = cv2.GaussianBlur(joined.astype(np.float32), (3, 3), 0)
    return np.asarray(soft * ~never, np.float32)


def lighten(crop: Pixels, change: Plane) -> Pixels:
    """The crop with `change` added to each pixel's L*. Where that is 0, no level moves."""
    lab = _lab(crop)
    lab[..., 0] = np.clip(lab[..., 0] + change, 0, 100)
    levels = np.rint(255 * cv2.cvtColor(lab, cv2.COLOR_Lab2RGB).clip(0, 1)).astype(np.uint8)
    return np.where(change[..., None] == 0, crop, levels)


def lightness(crop: Pixels) -> Plane:
    """Each pixel's L*."""
    return _lab(crop)[..., 0]


def _lab(crop: Pixels) -> Plane:
    return np.asarray(cv2.cvtColor(crop.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), np.float32)
