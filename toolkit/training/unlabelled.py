"""Photos without readings, made into lessons.

All that is known of such a person is an estimate of L*. So each lesson supposes a colour that
they could have, and lights their photo as a camera would show that colour. A network then learns
from real faces how far to believe a face's looks, and how far its pixels.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from toolkit.data.faces import Faces
from toolkit.data.manifest import ESTIMATE
from toolkit.domain.colour import Floats, lab_to_srgb, srgb_to_lab
from toolkit.network.examples import batches
from toolkit.simulator.camera import LUMINANCE
from toolkit.simulator.canvas import MIDDLE, ellipse
from toolkit.simulator.people import usual_colour
from toolkit.training.augmentation.anatomy import SKIN_SAMPLES, eyes
from toolkit.training.augmentation.camera import log_light
from toolkit_export.base.errors import InputError

# Eye whites or teeth must reach this level in blue, or the photo shows mostly that it was dark.
LIT_WHITES = 120
CLIPPED_LIGHTNESS = 88

BALANCE = 0.75  # at 0 all photos are drawn alike, and at 1 all tones
SKIN_LIGHTNESS = (27.0, 73.0)
# σ of the true L* about an estimate, at two estimates: darker skin covers the wider range.
ESTIMATE_ERRORS = ((42.0, 62.0), (4.5, 3.0))
UNDERTONE = (2.0, 2.2)  # σ of a* and b* among the archive's people of one L*
# Logarithms: each channel of skin in a usual photo, against the luminance that an instrument reads.
USUAL_SKIN = (0.82, 0.35, 0.05)
# One σ of exposure, warmth and tint in good light, as logarithms of gains. Views add bad light.
GOOD_LIGHT = ((0.19, 0.19, 0.19), (0.035, -0.005, -0.055), (-0.022, 0.009, -0.022))

_WHITES = [np.flatnonzero(part > 0.5) for part in (eyes(7, 2, 1), ellipse(MIDDLE, 92, 12, 5))]


@dataclass(frozen=True)
class Supposed:
    """Photos that show skin of the colour `lab`, once they are relit."""

    crops: NDArray[np.uint8]
    relighting: Floats  # (n, 3), logarithms of gains
    lab: Floats
    estimate: Floats  # (n,), the L* about which `lab` was drawn


def apparent_skin(photos: Faces) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """Each photo's skin as it was taken: its levels, its L*, and whether it is well lit."""
    skin, whites = np.empty((len(photos), 3)), np.empty(len(photos))
    for place, crops in batches(photos, "Reading the light"):
        pixels = crops.reshape(len(crops), -1, 3)
        skin[place] = np.median(pixels[:, SKIN_SAMPLES], axis=1)
        whites[place] = np.max([np.quantile(pixels[:, at, 2], 0.97, axis=1) for at in _WHITES], 0)
    lightness = srgb_to_lab(skin / 255)[:, 0]
    return skin, lightness, (whites > LIT_WHITES) & (lightness < CLIPPED_LIGHTNESS)


class Unlabelled:
    """Draws from the photos that can teach: those whose person has a lightness.

    `mean_lightness` is the mean L* that an instrument would read of these people. `estimates` of
    each photo's L*, NaN where there is none, take the place of how light it looks.
    """

    def __init__(
        self, photos: Faces, mean_lightness: float, estimates: Floats | None = None
    ) -> None:
        self.photos = photos
        self.condition = "is well lit" if estimates is None else f"has an {ESTIMATE}"
        self._skin, apparent, lit = apparent_skin(photos)
        own = pd.Series(np.where(lit, apparent, np.nan) if estimates is None else estimates)
        lightness = own.groupby(photos.people).transform("mean")
        self.useful = np.flatnonzero(lightness.notna())
        if not len(self.useful):
            raise InputError(
                f"The {len(photos):,} unlabelled photos teach nothing: none {self.condition}. "
                "Add better ones."
            )
        self._lightness = (lightness - lightness.mean() + mean_lightness).to_numpy()
        # Rare tones are drawn more often, or a network would lean towards the common ones.
        steps = (self._lightness[self.useful].clip(*SKIN_LIGHTNESS) // 5).astype(int)
        chances = np.bincount(steps)[steps] ** -BALANCE
        self._chances = chances / chances.sum()

    def draw(self, count: int, rng: np.random.Generator) -> Supposed:
        """Two lessons on each of `count` / 2 photos: all the first ones, then all the second."""
        chosen = np.tile(rng.choice(self.useful, count // 2, p=self._chances), 2)
        estimate = self._lightness[chosen].clip(*SKIN_LIGHTNESS)
        lightness = rng.normal(estimate, np.interp(estimate, *ESTIMATE_ERRORS))
        usual_lab = usual_colour(lightness.clip(*SKIN_LIGHTNESS))
        lab = usual_lab + rng.normal(0, (0, *UNDERTONE), usual_lab.shape)

        levels = np.r_[255 * lab_to_srgb([lab, usual_lab]), [self._skin[chosen]]]
        true, usual, taken = log_light(torch.tensor(levels)).numpy()
        # Tone curves change saturation more than melanin does, so it must not give L* away.
        shown = (usual @ LUMINANCE)[:, None] + USUAL_SKIN + true - usual
        shown += rng.standard_normal(shown.shape) @ GOOD_LIGHT
        return Supposed(self.photos.crops(chosen), shown - taken, lab, estimate)
