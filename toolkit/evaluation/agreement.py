"""Whether a model reads the skin's own colour, judged by what other photos show of the same people.

A constant, a light meter and a reader of facial features can all be steady, and all lose here.
"""

from functools import partial

import numpy as np
import pandas as pd

from toolkit.data.faces import Faces
from toolkit.data.headers import LAB
from toolkit.data.manifest import LIGHT
from toolkit.domain.colour import Floats, decode, linear_to_lab
from toolkit.domain.figures import Estimate
from toolkit.evaluation.baselines import median_pixels
from toolkit.evaluation.consistency import distinct_photos
from toolkit.evaluation.intervals import mean_estimates, statistic_estimate
from toolkit.evaluation.summary import by_group
from toolkit_export.base.console import step
from toolkit_export.base.records import Record

FEWEST_COMPARED = 3  # people; any two lie on a line
DARKEST = 1 / 8

# The top left corners of squares on both cheeks and the forehead of an aligned face.
_PATCHES, _SIDE = ((67, 42), (67, 76), (29, 59)), 10
_TYPICAL_SKIN = np.array([0.36, 0.21, 0.15])  # linear sRGB; each named light's mean is moved here
_BLACK = 1e-4  # keeps the logarithm finite
_NO_VARIANCE = 1e-9  # under this, the last bits of a constant would correlate


class AgreementScores(Record):
    """Of the photos that have a reference; None where they are too few or do not vary."""

    people: int
    photos: int
    agreement_l: Estimate | None = None  # Pearson's, of answers with references, photo by photo
    agreement_a: Estimate | None = None
    agreement_b: Estimate | None = None
    deviation_l: Estimate | None = None  # the answers' standard deviation
    deviation_a: Estimate | None = None
    deviation_b: Estimate | None = None
    darkest_eighth: Estimate | None = None  # the mean answer's L*, for the darkest references


class Agreement(Record):
    studio: bool  # whether a photo's reference is its own skin
    overall: AgreementScores
    groups: dict[str, AgreementScores]


def references(faces: Faces, studio: bool) -> pd.DataFrame:
    """The `person`, `group` and reference colour of each photo that has one, by its place.

    That is the mean apparent colour of the person's other photos or, in a studio, the photo's own.
    """
    kept = distinct_photos(faces)
    rows = faces.rows[kept]
    skin = decode(median_pixels(faces, _PATCHES, _SIDE)[kept]).astype(np.float64)
    if LIGHT in rows:
        logs = pd.DataFrame(np.log(skin + _BLACK), rows.index)
        skin = _TYPICAL_SKIN * np.exp(logs - logs.groupby(rows[LIGHT]).transform("mean")).to_numpy()
    lab = pd.DataFrame(linear_to_lab(skin), rows.index, list(LAB))
    if not studio:
        own = lab.groupby(rows["person"])
        others = own.transform("count") - 1
        lab = ((own.transform("sum") - lab) / others.where(others > 0)).dropna()
    return lab.join(rows.filter(items=["person", "group"]))


def measure_agreement(reference: pd.DataFrame, answers: Floats, studio: bool) -> Agreement:
    """`answers` is every photo's predicted Lab."""
    with step("Measuring agreement"):
        return Agreement(
            studio=studio,
            overall=_scores(reference, answers),
            groups={name: _scores(part, answers) for name, part in by_group(reference).items()},
        )


def _scores(reference: pd.DataFrame, answers: Floats) -> AgreementScores:
    people, figures = reference["person"], {}
    if people.nunique() >= FEWEST_COMPARED:
        given = pd.DataFrame(answers[reference.index].astype(float), reference.index, list(LAB))
        for part in LAB:
            x, y = (colours[part] - colours[part].mean() for colours in (given, reference))
            moments = pd.concat([x**0, x, y, x * x, y * y, x * y], axis=1).groupby(people).sum()
            estimate = partial(statistic_estimate, people=moments.to_numpy())
            figures[f"agreement_{part.lower()}"] = estimate(_correlation)
            figures[f"deviation_{part.lower()}"] = estimate(_deviation)
        darkest = reference["L"] <= reference["L"].quantile(DARKEST)
        figures["darkest_eighth"] = mean_estimates(given[darkest], people[darkest])["L"]
    return AgreementScores(people=people.nunique(), photos=len(people), **figures)


def _second_moments(sums: Floats) -> tuple[float, float, float]:
    """The two variances and the covariance, from each person's sums of 1, x, y, x², y² and xy."""
    count, x, y, xx, yy, xy = sums.sum(axis=0)
    first, second, both = np.array([xx - x * x / count, yy - y * y / count, xy - x * y / count])
    return first / (count - 1), second / (count - 1), both / (count - 1)


def _correlation(sums: Floats) -> float:
    first, second, both = _second_moments(sums)
    return np.nan if min(first, second) < _NO_VARIANCE else float(both / np.sqrt(first * second))


def _deviation(sums: Floats) -> float:
    return float(np.sqrt(max(_second_moments(sums)[0], 0)))
