"""What is likely to be a slip in a study's sheet or folders. Nothing is left out because of it."""

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.stats import median_abs_deviation

from toolkit.data.faces import Faces
from toolkit.data.identity import plain_name
from toolkit.data.sheets import row_ranges
from toolkit.domain.colour import Floats

FEWEST_TO_COMPARE = 8  # people
FAR = 4.5  # standard deviations; one good reading in 7,000 lies further out, if errors are normal
# How far true readings lie from what the starter's answers suggest: over 600 simulated people, 4.7,
# 1.6 and 2.4, and 3.0 in b* for the darkest. A small study may by chance show less, which would
# make honest readings look far out.
LEAST_SCATTER = np.array([5.0, 2.0, 3.0])


def likely_mistakes(faces: Faces, colours: Floats) -> list[str]:
    """One sentence each. `faces` are identified, and `colours` are a model's answers for them."""
    return [*_shared_photos(faces.rows), *_far_readings(faces, colours)]


def _shared_photos(rows: pd.DataFrame) -> list[str]:
    names = rows["person"].map(plain_name).groupby(rows["content"]).transform("nunique")
    return [
        f"{' and '.join(map(repr, part['person'].unique()))} share a photo "
        f"({row_ranges(part['row'].tolist())}). They count as one person until you correct that."
        for _, part in rows[names > 1].groupby("identity")
    ]


def _far_readings(faces: Faces, colours: Floats) -> list[str]:
    by_person = pd.DataFrame(np.c_[faces.lab, colours]).groupby(faces.people).median()
    if len(by_person) < FEWEST_TO_COMPARE:
        return []
    readings, answers = np.hsplit(by_person.to_numpy(), 2)
    expected = np.column_stack([*map(_trend, answers.T, readings.T, LEAST_SCATTER)])
    scatter = median_abs_deviation(readings - expected, scale="normal")
    distance = np.linalg.norm((readings - expected) / np.maximum(scatter, LEAST_SCATTER), axis=1)
    return [
        f"The reading of {by_person.index[at]!r} is L*a*b* {_shown(readings[at])}, but that "
        f"person's photos suggest {_shown(expected[at])}. Check that they belong together."
        for at in np.argsort(-distance)[: np.count_nonzero(distance > FAR)]
    ]


def _trend(answers: Floats, readings: Floats, scatter: float) -> Floats:
    """Readings as a robust line in the answers, so that a model's own bias accuses nobody."""
    terms = np.c_[np.ones(len(answers)), answers - np.median(answers)]
    start = [np.median(readings), 1]
    line = least_squares(
        lambda c: terms @ c - readings, start, loss="cauchy", f_scale=1.5 * scatter
    )
    return np.asarray(terms @ line.x)


def _shown(lab: Floats) -> str:
    return ", ".join(f"{value:.0f}" for value in lab)
