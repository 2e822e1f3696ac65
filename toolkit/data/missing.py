"""Tell the user which photos were left out or are doubtful, and whose skin that affects."""

import numpy as np
import pandas as pd

from toolkit.data.headers import LAB
from toolkit.data.sheets import row_ranges
from toolkit.domain.bands import BANDS, band_of
from toolkit_export.base.console import printable, say


def report_photos(outcomes: pd.DataFrame) -> None:
    """Report on manifest rows that also have `key`, `faces_found` and `problem`."""
    lost = (outcomes["faces_found"] == 0).to_numpy()
    if lost.any():
        say(f"{lost.sum():,} of {len(lost):,} photos give no usable face and are left out:")
        for problem, rows in outcomes[lost].groupby("problem", sort=False):
            say(f"  {printable(str(problem))}")
            for number, image in zip(rows["row"], rows["image"], strict=True):
                say(f"    row {number}: {printable(image)}")
        if "L" in outcomes:
            bands = band_of(outcomes[list(LAB)].to_numpy())
            counts = (
                f"{BANDS[band]} {lost[bands == band].sum()} of {(bands == band).sum()}"
                for band in np.unique(bands)
            )
            say(f"  Left out per skin-tone band: {', '.join(counts)}.")

    kept = outcomes[~lost]
    crowded = kept["row"][kept["faces_found"] > 1].tolist()
    if crowded:
        say(f"Several faces in {row_ranges(crowded)}: the largest is used.")
    shared = kept["row"][kept.groupby("key")["person"].transform("nunique") > 1].tolist()
    if shared:
        say(
            f"The same photo stands under different people in {row_ranges(shared)}, so held-out "
            "results may look better than they are. Give each person one name."
        )
