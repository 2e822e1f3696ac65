"""Photos without readings, and the little that each says about its skin."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from export.base.errors import InputError
from toolkit.data.faces import Faces
from toolkit.data.manifest import ESTIMATE
from toolkit.domain.colour import Floats, srgb_to_lab
from toolkit.network.examples import batches
from toolkit.simulator.canvas import MIDDLE, ellipse
from toolkit.training.augmentation.anatomy import SKIN_SAMPLES, eyes

# Eye whites or teeth must reach this level in blue, or the photo shows mostly that it was dark.
LIT_WHITES = 120
CLIPPED_LIGHTNESS = 88

_WHITES = [np.flatnonzero(part > 0.5) for part in (eyes(7, 2, 1), ellipse(MIDDLE, 92, 12, 5))]


@dataclass(frozen=True)
class Trust:
    """How far a kind of lightness is believed. The less, the more recolouring has to teach."""

    weight: float  # of its loss
    recoloured: float  # the share of photos whose skin is made lighter or darker
    condition: str  # under which a photo has such a lightness


APPARENT = Trust(weight=1, recoloured=1, condition="is well lit")
ESTIMATED = Trust(weight=5, recoloured=0.3, condition=f"has an {ESTIMATE}")


@dataclass(frozen=True)
class Pairs:
    """Two photos of each of n people, or the same one twice, and how light their skin looks."""

    first: NDArray[np.uint8]
    second: NDArray[np.uint8]
    lightness: NDArray[np.float64]  # (n,); NaN if no photo of that person tells
    levelled: bool = False  # whether `lightness` is on the instrument's scale, on average
    trust: Trust = APPARENT


def _apparent_lightness(photos: Faces) -> Floats:
    """The L* of each photo's skin as it was taken; NaN unless the photo is well lit."""
    skin, whites = np.empty((len(photos), 3)), np.empty(len(photos))
    for place, crops in batches(photos, "Reading the light"):
        pixels = crops.reshape(len(crops), -1, 3)
        skin[place] = np.median(pixels[:, SKIN_SAMPLES], axis=1)
        whites[place] = np.max([np.quantile(pixels[:, at, 2], 0.97, axis=1) for at in _WHITES], 0)
    lightness = srgb_to_lab(skin / 255)[:, 0]
    return np.where((whites > LIT_WHITES) & (lightness < CLIPPED_LIGHTNESS), lightness, np.nan)


class Unlabelled:
    """Draws pairs from the photos that can teach: those with a lightness, or with a partner.

    `mean_lightness` is the mean L* that an instrument would read of these people, if it is known.
    `estimates` of each photo's L*, NaN where there is none, take the place of how light it looks.
    """

    def __init__(
        self, photos: Faces, mean_lightness: float | None = None, estimates: Floats | None = None
    ) -> None:
        self.photos, self._levelled = photos, mean_lightness is not None
        self.trust = APPARENT if estimates is None else ESTIMATED
        lightness = pd.Series(_apparent_lightness(photos) if estimates is None else estimates)
        if mean_lightness is not None:
            lightness = lightness + mean_lightness - lightness.mean()
        self._person = pd.factorize(photos.people)[0]
        self._lightness = lightness.groupby(self._person).mean().to_numpy()
        self._count = np.bincount(self._person)
        self._by_person = np.argsort(self._person, kind="stable")
        self._start = np.cumsum(self._count) - self._count
        self.useful = np.flatnonzero(lightness.notna() | (self._count[self._person] > 1))
        if not len(self.useful):
            raise InputError(
                f"The {len(photos):,} unlabelled photos teach nothing: none {self.trust.condition}"
                ", and no person has two. Add better ones, or a person column."
            )

    def draw(self, count: int, rng: np.random.Generator) -> Pairs:
        first = rng.choice(self.useful, count)
        person = self._person[first]
        second = self._by_person[self._start[person] + rng.integers(self._count[person])]
        crops = self.photos.crops(first), self.photos.crops(second)
        return Pairs(*crops, self._lightness[person], self._levelled, self.trust)
