"""Which of two models is steadier, on photos without readings.

A model that halves all its differences also halves its repeat, the ΔE between two photos of one
person. So each model's repeat is taken as a share of its spread between people, and that share is
given in ΔE at the old model's spread. As in `consistency`, every pair of photos counts alike.
"""

import math

import numpy as np
import pandas as pd
from numpy.linalg import norm
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from toolkit.domain.bands import BANDS, band_of
from toolkit.domain.colour import Floats
from toolkit.domain.figures import Estimate
from toolkit.domain.verdicts import Difference, Verdicts, Word
from toolkit.evaluation.metrics import PERCEPTIBLE
from toolkit.evaluation.paired import paired_verdicts
from toolkit_export.base.errors import InputError

LEAST_SPREAD = 2 / 3  # of the old model's; a model on its way to a constant does not win


def compare_steadiness(old: Floats, new: Floats, people: NDArray[np.object_]) -> Verdicts:
    """`old` and `new` are the answers, (N, 3), for photos that all differ from each other."""
    groups = pd.Series(people).groupby(people).indices.values()
    photos = [own for own in groups if len(own) > 1]
    if not photos:
        raise InputError(
            "Without readings, --against compares the answers for two photos of one person, and "
            "nobody has two different photos. Add some, or the columns L, a and b."
        )
    means = np.array([[model[own].mean(axis=0) for model in (old, new)] for own in photos])
    repeat = np.array([[pdist(model[own]).mean() for model in (old, new)] for own in photos])
    pairs = np.array([[math.comb(len(own), 2)] for own in photos])
    overall = np.average(repeat, axis=0, weights=pairs[:, 0])
    spread, influence = _spread(means)  # (2,) and (people, 2)
    if spread.min() < PERCEPTIBLE:
        clearly = spread[0] >= max(PERCEPTIBLE, 2 * spread[1])
        why = f"Under {PERCEPTIBLE:g}, a model gives everybody all but the same colour."
        return _incomparable(
            "worse" if clearly else "cannot tell", why, len(photos), overall, spread
        )

    def table(chosen: NDArray[np.bool_]) -> pd.DataFrame:
        """The spread is measured on these people too: each one's pull on it widens the interval."""
        pull = (influence[chosen] - influence[chosen].mean(axis=0)) / spread
        weighted = repeat[chosen] * pairs[chosen] / pairs[chosen].mean()
        values = (weighted - weighted.mean(axis=0) * pull) * spread[0] / spread
        return pd.DataFrame(values, columns=["old", "new"]).assign(person=np.flatnonzero(chosen))

    bands = band_of(means.mean(axis=1))  # by both models, so that neither chooses its own people
    by_band = {BANDS[band]: table(bands == band) for band in np.unique(bands)}
    verdicts = paired_verdicts(table(bands >= 0), by_band)
    if spread[1] < LEAST_SPREAD * spread[0] and verdicts.overall.verdict != "worse":
        why = "Only instrument readings can tell whether it is right to set them so close together."
        return _incomparable("cannot tell", why, len(photos), overall, spread)
    return verdicts


def _spread(means: Floats) -> tuple[Floats, Floats]:
    """Each model's mean distance of people from their centre, and each person's influence on it."""
    offset = means - means.mean(axis=0)
    distance = norm(offset, axis=2)
    lean = (offset / np.maximum(distance, 1e-12)[..., None]).mean(axis=0)
    return distance.mean(axis=0), distance - (offset * lean).sum(axis=2)


def _incomparable(verdict: Word, why: str, people: int, repeat: Floats, spread: Floats) -> Verdicts:
    old, new = repeat
    obstacle = (
        f"The spread between the people with several photos is ΔE {spread[1]:.2f} for the new "
        f"model and {spread[0]:.2f} for the old one. {why}"
    )
    overall = Difference(
        verdict=verdict,
        people=people,
        old=old,
        new=new,
        change=Estimate(value=new - old),
        more_people=None,
    )
    return Verdicts(overall=overall, bands={}, obstacle=obstacle)
