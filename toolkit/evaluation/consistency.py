"""Whether a model's answers agree for one person and differ between people. No readings needed."""

import hashlib

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from export.base.console import step
from export.base.records import Record
from toolkit.data.faces import Faces
from toolkit.data.headers import LAB
from toolkit.data.manifest import LIGHT
from toolkit.domain.bands import BANDS, band_of
from toolkit.domain.colour import Floats
from toolkit.domain.figures import Estimate
from toolkit.evaluation.intervals import mean_estimates, ratio_estimates, statistic_estimate
from toolkit.evaluation.metrics import inside_ellipsoid
from toolkit.evaluation.scoring import Predictions
from toolkit.evaluation.summary import by_group


class Agreement(Record):
    """The figures of a set of people; None where the model or the data does not allow one."""

    people: int
    photos: int
    pairs: int  # of two photos of one person
    repeat: Estimate | None  # mean ΔE over those pairs
    spread: Estimate | None  # mean ΔE of people's mean answers from the mean of those
    rank_correlation: Estimate | None  # Spearman's, of people's L* with their cheeks' in the photos
    pair_coverage_90: Estimate | None  # pairs inside the 90% ellipsoid of Σ₁ + Σ₂; 0-1
    flagged: Estimate | None = None  # photos on which the model is uncertain; 0-1


class Consistency(Record):
    """A person's band is that of their mean answer; a band with nobody is absent."""

    overall: Agreement
    bands: dict[str, Agreement]
    groups: dict[str, Agreement]


def measure_consistency(faces: Faces, predictions: Predictions, cheeks: Floats) -> Consistency:
    """`cheeks` is each photo's apparent Lab."""
    photos = faces.rows.filter(items=["person", "group", LIGHT]).assign(cheek=cheeks[:, 0])
    photos[list(LAB)] = predictions.mean.astype(float)
    photos = photos[distinct_photos(faces)].copy()
    if LIGHT in photos:
        # Only the pixels are excused their light. The answers should not depend on it.
        photos["cheek"] -= photos.groupby(LIGHT)["cheek"].transform("mean")
    bands = band_of(photos.groupby("person")[list(LAB)].transform("mean"))
    with step("Measuring consistency"):
        return Consistency(
            overall=_agreement(photos, predictions),
            bands={BANDS[b]: _agreement(photos[bands == b], predictions) for b in np.unique(bands)},
            groups={name: _agreement(part, predictions) for name, part in by_group(photos).items()},
        )


def distinct_photos(faces: Faces) -> NDArray[np.bool_]:
    """False for a photo that is listed again for the same person, which would repeat perfectly."""
    pictures = [hashlib.sha256(faces.crops([i]).data).digest() for i in range(len(faces))]
    return np.asarray(~faces.rows[["person"]].assign(picture=pictures).duplicated())


def _agreement(photos: pd.DataFrame, predictions: Predictions) -> Agreement:
    people = photos.groupby("person")
    totals = np.array([_pair_totals(predictions, own) for own in people.groups.values()])
    pairs, repeat, coverage = totals[:, :1], None, None
    if pairs.any():
        repeat, coverage = ratio_estimates(totals[:, 1:], pairs.repeat(2, axis=1))
    means = people[[*LAB, "cheek"]].mean().to_numpy()
    flagged = None
    if predictions.uncertain is not None:
        flags = pd.DataFrame({"flagged": predictions.uncertain[photos.index].astype(float)})
        flagged = mean_estimates(flags, photos["person"])["flagged"]
    return Agreement(
        people=len(means),
        photos=len(photos),
        pairs=int(pairs.sum()),
        repeat=repeat,
        spread=statistic_estimate(_spread, means[:, :3]),
        # Rounded, or the last bits of a mean would put a constant model's people in an order.
        rank_correlation=statistic_estimate(_rank_correlation, means[:, [0, 3]].round(9)),
        pair_coverage_90=None if predictions.covariance is None else coverage,
        flagged=flagged,
    )


def _pair_totals(predictions: Predictions, own: pd.Index) -> Floats:
    """Over the pairs of one person's photos: their number, their ΔE, and those in the ellipsoid."""
    totals, photos = np.zeros(3), own.to_numpy()
    for position, photo in enumerate(photos[:-1]):
        later = photos[position + 1 :]
        difference = predictions.mean[later] - predictions.mean[photo]
        totals[:2] += len(later), np.linalg.norm(difference, axis=1).sum()
        if predictions.covariance is not None:
            both = predictions.covariance[later] + predictions.covariance[photo]
            totals[2] += inside_ellipsoid(difference, both, 0.9).sum()
    return totals


def _spread(means: Floats) -> float:
    if len(means) < 2:
        return np.nan
    return float(np.linalg.norm(means - means.mean(axis=0), axis=1).mean())


def _rank_correlation(columns: Floats) -> float:
    if len(columns) < 3 or not np.ptp(columns, axis=0).all():
        return np.nan
    return float(np.corrcoef(rankdata(columns, axis=0).T)[0, 1])
