"""Which public photos the starter may learn from, and which are held out to judge it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from toolkit.data.manifest import Manifest, read_manifest

HELD_OUT_EVERY = 5
# Named one by one, since spreadsheets turn FairFace's "3-9" and "10-19" into dates.
ADULT_AGES = ("20-29", "30-39", "40-49", "50-59", "60-69", "more than 70")


def split_portraits(index: Path) -> tuple[Manifest, Manifest]:
    """The templates, and every fifth row of the manifest `index`."""
    templates, others = _split(read_manifest(index, labelled=False).rows)
    return Manifest(index, templates), Manifest(index, others)


def split_fairface(indexes: Sequence[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The adults of these manifests to learn from, and every fifth one."""
    adults = [
        read_manifest(index, labelled=False).rows[pd.read_csv(index)["age"].isin(ADULT_AGES)]
        for index in indexes
    ]
    return _split(pd.concat(adults, ignore_index=True))


def write_manifest(rows: pd.DataFrame, path: Path) -> Path:
    rows.drop(columns="row").to_csv(path, index=False)
    return path


def _split(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    held_out = rows.index % HELD_OUT_EVERY == 0
    return rows[~held_out].reset_index(drop=True), rows[held_out].reset_index(drop=True)
