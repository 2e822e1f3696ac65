"""Three separate sets of people: to learn from, to calibrate on and to test on."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from export.base.console import say
from export.base.errors import InputError
from toolkit.data.faces import Faces
from toolkit.data.folds import split_people
from toolkit.data.identity import identify
from toolkit.network.people import Seen, remember

HELD_OUT_SHARE = 0.15  # of the people, for calibration and again for the test

Indices = NDArray[np.int64]


def three_sets(
    rows: pd.DataFrame, seen: NDArray[np.bool_], seed: int
) -> tuple[Indices, Indices, Indices]:
    """Positions in `rows`. Whoever the starting model has `seen` can only be trained on."""
    fresh = np.flatnonzero(~seen)
    people, fresh_people = rows["person"].nunique(), rows["person"].iloc[fresh].nunique()
    if people < 3:
        raise InputError(
            f"The manifest has faces of {people} people. Training, calibration and the test each "
            "need their own: at least 3 in all, and hundreds for a useful model."
        )
    if fresh_people < 2:
        raise InputError(
            f"The starting model has already seen {people - fresh_people} of these {people} "
            "people. Calibration and the test need at least 2 whom it has not: add new people, "
            "or train without --init."
        )
    each = min(max(1, round(HELD_OUT_SHARE * people)), fresh_people // 2)
    sizes = [size for size in (each, each, fresh_people - 2 * each) if size]
    parts = split_people(rows.iloc[fresh], [size / fresh_people for size in sizes], seed)
    calibration, test = fresh[parts[0]], fresh[parts[1]]
    return np.setdiff1d(np.arange(len(rows)), np.r_[calibration, test]), calibration, test


def without_held_out(unlabelled: Faces, held_out: pd.DataFrame) -> tuple[Faces, Seen]:
    """The unlabelled photos of other people than those who calibrate and test, and their trace."""
    rows = identify(pd.concat([unlabelled.rows, held_out], ignore_index=True))
    own, theirs = rows.iloc[: len(unlabelled)], rows.iloc[len(unlabelled) :]
    free = ~own["identity"].isin(theirs["identity"]).to_numpy()
    if not free.any():
        raise InputError(
            "Every unlabelled photo is of someone who calibrates or tests. Give other people's."
        )
    if not free.all():
        say(f"Leaving out {(~free).sum():,} unlabelled photos of people who calibrate or test.")
    kept = own[free]
    named = kept["person"][kept["person"] != kept["image"]]
    return unlabelled.subset(free), remember(named, kept["content"])
