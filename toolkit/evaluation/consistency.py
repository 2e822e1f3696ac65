"""Whether a model's answers agree for one person and differ between people. No readings needed."""

import hashlib

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toolkit.data.faces import Faces
from toolkit.data.headers import LAB
from toolkit.domain.bands import BANDS, band_of
from toolkit.domain.colour import Floats
from toolkit.domain.figures import Estimate
from toolkit.evaluation.intervals import mean_estimates, ratio_estimates, statistic_estimate
from toolkit.evaluation.metrics import inside_ellipsoid
from toolkit.evaluation.scoring import Predictions
from toolkit.evaluation.summary import by_group
from toolkit_export.base.console import step
from toolkit_export.base.records import Record


class ConsistencyScores(Record):
    """The figures of a set of people; None where the model or the data does not allow one."""

    people: int
    photos: int
    pairs: int  # of two photos of one person
    repeat: Estimate | None  # mean ΔE over those pairs
    spread: Estimate | None  # mean ΔE of people's mean answers from the mean of those
    pair_coverage_90: Estimate | None  # pairs inside the 90% ellipsoid of Σ₁ + Σ₂; 0-1
    flagged: Estimate | None = None  # photos on which the model is uncertain; 0-1


class Consistency(Record):
    """A person's band is that of their mean answer; a band with nobody is absent."""

    overall: ConsistencyScores
    bands: dict[str, ConsistencyScores]
    groups: dict[str, ConsistencyScores]


def measure_consistency(faces: Faces, predictions: Predictions) -> Consistency:
    photos = faces.rows.filter(items=["person", "group"])
    photos[list(LAB)] = predictions.mean.astype(float)
    photos = photos[distinct_photos(faces)].copy()
    bands = band_of(photos.groupby("person")[list(LAB)].transform("mean"))
    with step("Measuring consistency"):
        return Consistency(
            overall=_scores(photos, predictions),
            bands={BANDS[b]: _scores(photos[bands == b], predictions) for b in np.unique(bands)},
            groups={name: _scores(part, predictions) for name, part in by_group(photos).items()},
        )


def distinct_photos(faces: Faces) -> NDArray[np.bool_]:
    """False for a photo that is listed again for the same person, which would repeat perfectly."""
    pictures = [hashlib.sha256(faces.crops([i]).data).digest() for i in range(len(faces))]
    return np.asarray(~faces.rows[["person"]].assign(picture=pictures).duplicated())


def _scores(photos: pd.DataFrame, predictions: Predictions) -> ConsistencyScores:
    people = photos.groupby("person")
    totals = np.array([_pair_totals(predictions, own) for own in people.groups.values()])
    pairs, repeat, coverage = totals[:, :1], None, None
    if pairs.any():
        repeat, coverage = ratio_estimates(totals[:, 1:], pairs.repeat(2, axis=1))
    means = people[list(LAB)].mean().to_numpy()
    flagged = None
    if predictions.uncertain is not None:
        flags = pd.DataFrame({"flagged": predictions.uncertain[photos.index].astype(float)})
        flagged = mean_estimates(flags, photos["person"])["flagged"]
    return ConsistencyScores(
        people=len(means),
        photos=len(photos),
        pairs=int(pairs.sum()),
        repeat=repeat,
        spread=statistic_estimate(_spread, means),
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
