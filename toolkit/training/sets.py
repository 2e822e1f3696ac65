"""Three separate sets of people: to learn from, to calibrate on and to test on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from export.base.console import say
from export.base.errors import InputError
from toolkit.data.faces import Faces
from toolkit.data.folds import split_people
from toolkit.data.identity import by_identity, identify, plain_name
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.examples import count
from toolkit.network.people import Seen, remember
from toolkit.training.unlabelled import Unlabelled

HELD_OUT_SHARE = 0.15  # of the people, for calibration and again for the test
STEADY_CALIBRATION = 20  # people

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Sets:
    """Faces with identified rows, and what a model that learns from them must remember."""

    training: Faces
    calibration: Faces
    test: Faces
    unlabelled: Faces | None
    memory: list[Seen]

    def announce(self, device: str, pairs: Unlabelled | None) -> None:
        learn, tune, judge = map(count, (self.training, self.calibration, self.test))
        say(
            f"Training on {device} with {learn.people} people ({learn.photos} photos); "
            f"{tune.people} others calibrate and {judge.people} test."
        )
        if pairs is not None:
            say(
                f"{len(pairs.useful):,} of {len(pairs.photos):,} unlabelled photos take "
                "part: those that are well lit, or whose person has another."
            )
        if tune.people < STEADY_CALIBRATION:
            say(f"Under {STEADY_CALIBRATION} people calibrate, so the uncertainty will be rough.")


def choose_sets(faces: Faces, others: Faces | None, start: Checkpoint | None, seed: int) -> Sets:
    rows = identify(faces.rows)
    seen = start.seen_rows(rows) if start else np.zeros(len(faces), dtype=bool)
    training, calibration, test = three_sets(by_identity(rows), seen, seed)
    memory = [remember(photos=rows["content"].drop(index=test))]
    if others is not None:
        others, trace = _without_held_out(others, rows.drop(index=training))
        memory.append(trace)
    part = replace(faces, rows=rows).subset
    return Sets(part(training), part(calibration), part(test), others, memory)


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


def _without_held_out(unlabelled: Faces, held_out: pd.DataFrame) -> tuple[Faces, Seen]:
    """The unlabelled photos of other people than those who calibrate and test, and their trace."""
    own, names = identify(unlabelled.rows), held_out["person"].map(plain_name)
    theirs = own["person"].map(plain_name).isin(names) | own["content"].isin(held_out["content"])
    free = ~own["identity"].isin(own["identity"][theirs]).to_numpy()
    if not free.any():
        raise InputError(
            "Every unlabelled photo is of someone who calibrates or tests. Give other people's."
        )
    if not free.all():
        say(f"Leaving out {(~free).sum():,} unlabelled photos of people who calibrate or test.")
    kept = own[free]
    named = kept["person"][kept["person"] != kept["image"]]
    return unlabelled.subset(free), remember(named, kept["content"])
