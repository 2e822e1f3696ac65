"""Photos without readings, and the little that each says about its skin."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from export.base.errors import InputError
from toolkit.data.faces import Faces
from toolkit.domain.colour import srgb_to_lab
from toolkit.network.examples import batches
from toolkit.simulator.canvas import MIDDLE, ellipse
from toolkit.training.augmentation.anatomy import SKIN_SAMPLES, eyes

# Eye whites or teeth must reach this level in blue, or the photo shows mostly that it was dark.
LIT_WHITES = 120
CLIPPED_LIGHTNESS = 88

_WHITES = [np.flatnonzero(part > 0.5) for part in (eyes(7, 2, 1), ellipse(MIDDLE, 92, 12, 5))]


@dataclass(frozen=True)
class Pairs:
    """Two photos of each of n people, or the same one twice, and how light their skin looks."""

    first: NDArray[np.uint8]
    second: NDArray[np.uint8]
    lightness: NDArray[np.float64]  # (n,); NaN if no photo of that person is well lit
    levelled: bool = False  # whether `lightness` is on the instrument's scale, on average


def _apparent_lightness(photos: Faces) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The L* of each photo's skin as it was taken, and whether the photo is well lit."""
    skin, whites = np.empty((len(photos), 3)), np.empty(len(photos))
    for place, crops in batches(photos, "Reading the light"):
        pixels = crops.reshape(len(crops), -1, 3)
        skin[place] = np.median(pixels[:, SKIN_SAMPLES], axis=1)
        whites[place] = np.max([np.quantile(pixels[:, at, 2], 0.97, axis=1) for at in _WHITES], 0)
    lightness = srgb_to_lab(skin / 255)[:, 0]
    return lightness, (whites > LIT_WHITES) & (lightness < CLIPPED_LIGHTNESS)


class Unlabelled:
    """Draws pairs from the photos that can teach: the well lit, and those with a partner.

    `mean_lightness` is the mean L* that an instrument would read of these people, if it is known.
    """

    def __init__(self, photos: Faces, mean_lightness: float | None = None) -> None:
        self.photos, self._levelled = photos, mean_lightness is not None
        apparent, lit = _apparent_lightness(photos)
        if mean_lightness is not None and lit.any():
            apparent += mean_lightness - apparent[lit].mean()
        self._person = pd.factorize(photos.people)[0]
        self._lightness = pd.Series(apparent).where(lit).groupby(self._person).mean().to_numpy()
        self._count = np.bincount(self._person)
        self._by_person = np.argsort(self._person, kind="stable")
        self._start = np.cumsum(self._count) - self._count
        self.useful = np.flatnonzero(lit | (self._count[self._person] > 1))
        if not len(self.useful):
            raise InputError(
                f"None of the {len(photos):,} unlabelled photos can teach anything: each is too "
                "dark or too bright, and no person has two. Add better ones, or a person column."
            )

    def draw(self, count: int, rng: np.random.Generator) -> Pairs:
        first = rng.choice(self.useful, count)
        person = self._person[first]
        second = self._by_person[self._start[person] + rng.integers(self._count[person])]
        crops = self.photos.crops(first), self.photos.crops(second)
        return Pairs(*crops, self._lightness[person], self._levelled)
