"""Splits that keep each person in one part and give every part the same range of lightness."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toolkit_export.base.errors import InputError


def split_people(rows: pd.DataFrame, shares: Sequence[float], seed: int) -> list[NDArray[np.intp]]:
    """Positions in `rows` for each share of the people, stratified by L* where it is present.

    No part is empty, and the order of the rows does not change who goes where.
    """
    person, names = pd.factorize(rows["person"], sort=True)
    if len(names) < len(shares):
        raise InputError(
            f"The data has {len(names)} {'person' if len(names) == 1 else 'people'} with a usable "
            f"photo, and must be split by person into {len(shares)} parts. Add more people."
        )
    random = np.random.default_rng(seed)
    ranked = random.permutation(len(names))
    if "L" in rows:
        lightness = (np.bincount(person, rows["L"]) / np.bincount(person)).round(6)
        ranked = ranked[np.argsort(lightness[ranked], kind="stable")]

    # A part of n people takes one from each n-th of the ranking, at a random place within it.
    counts = _counts(len(names), shares)
    places = np.concatenate([(np.arange(n) + random.random(n)) / n for n in counts])
    part = np.empty(len(names), np.intp)
    part[ranked] = np.repeat(np.arange(len(counts)), counts)[np.argsort(places)]
    return [np.flatnonzero(part[person] == index) for index in range(len(counts))]


def fold_people(rows: pd.DataFrame, k: int, seed: int) -> list[NDArray[np.intp]]:
    """Positions in `rows` for each of k folds with equal numbers of people."""
    return split_people(rows, [1] * k, seed)


def _counts(people: int, shares: Sequence[float]) -> NDArray[np.intp]:
    """Whole numbers of people, at least one each, nearest to the shares."""
    ideal = people * np.asarray(shares) / sum(shares)
    counts: NDArray[np.intp] = np.maximum(ideal.astype(np.intp), 1)
    while counts.sum() > people:
        counts[counts.argmax()] -= 1
    while counts.sum() < people:
        counts[(ideal - counts).argmax()] += 1
    return counts
