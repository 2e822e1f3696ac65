"""Who takes which part in a run: to learn from, to calibrate on or to test on."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toolkit.data.faces import Faces
from toolkit.data.folds import split_people
from toolkit.data.identity import identify, plain_name
from toolkit.data.manifest import ESTIMATE
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.people import Seen, remember
from toolkit.training.devices import announce
from toolkit.training.unlabelled import Unlabelled
from toolkit_export.base.errors import InputError

HELD_OUT_SHARE = 0.15  # of the people, for calibration and again for the test

Indices = NDArray[np.int64]


def recognised(faces: Faces, start: Checkpoint | None) -> Faces:
    """The faces with identified rows, in which `seen` marks whom the starting model has seen."""
    rows = identify(faces.rows)
    return replace(faces, rows=rows.assign(seen=start.seen_rows(rows) if start else False))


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


def spare_photos(
    unlabelled: Faces | None, held_out: pd.DataFrame, lightness: float
) -> tuple[Unlabelled | None, list[Seen]]:
    """The unlabelled photos of other people than those who calibrate and test, and their trace."""
    if unlabelled is None:
        return None, []
    own, names = identify(unlabelled.rows), held_out["person"].map(plain_name)
    theirs = own["person"].map(plain_name).isin(names) | own["content"].isin(held_out["content"])
    free = ~own["identity"].isin(own["identity"][theirs]).to_numpy()
    if not free.any():
        raise InputError(
            "Every unlabelled photo is of someone who calibrates or tests. Give other people's."
        )
    if not free.all():
        announce(
            f"Leaving out {(~free).sum():,} unlabelled photos of people who calibrate or test."
        )
    kept = own[free]
    named = kept["person"][kept["person"] != kept["image"]]
    estimates = kept[ESTIMATE].to_numpy() if ESTIMATE in kept else None
    lessons = Unlabelled(unlabelled.subset(free), lightness, estimates)
    announce(
        f"{len(lessons.useful):,} of {len(kept):,} unlabelled photos take part: each that "
        f"{lessons.condition}, or whose person has one that does."
    )
    return lessons, [remember(named, kept["content"])]
