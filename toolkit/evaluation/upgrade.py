"""What replacing one model by another changes, measured on the same photos."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from toolkit.data.shades import Shades
from toolkit.evaluation.intervals import mean_estimates
from toolkit.evaluation.metrics import nearest_shade
from toolkit.evaluation.results import Change, ShadeChange, Upgrade
from toolkit.evaluation.scoring import Scored


def measure_upgrade(old_name: str, old: Scored, new: Scored, shades: Shades | None) -> Upgrade:
    """Differences are taken photo by photo, so that their intervals are those of a paired test."""
    pairs = new.photos[["person", "band"]].assign(
        old_delta_e=old.photos["delta_e"],
        new_delta_e=new.photos["delta_e"],
        colour_shift=np.linalg.norm(new.predictions.mean - old.predictions.mean, axis=1),
    )
    for measure in ("delta_e", "coverage_90", "flagged"):
        if measure in old.photos and measure in new.photos:
            pairs[f"{measure}_change"] = new.photos[measure] - old.photos[measure]
    shade_changes = None
    if shades is not None:
        for column, model in ("old_shade", old.predictions), ("new_shade", new.predictions):
            pairs[column] = nearest_shade(model.mean, shades.lab)
        pairs["shade_changed"] = (pairs["old_shade"] != pairs["new_shade"]).astype(float)
        shade_changes = _shade_changes(pairs, shades.names)
    return Upgrade(
        old_model=old_name,
        overall=_change(pairs),
        bands={str(band): _change(part) for band, part in pairs.groupby("band", observed=True)},
        shade_changes=shade_changes,
    )


def _change(pairs: pd.DataFrame) -> Change:
    people = pairs["person"].cat.codes
    means = mean_estimates(pairs.filter(items=list(Change.model_fields)), people)
    return Change(people=people.nunique(), **means)


def _shade_changes(pairs: pd.DataFrame, names: Sequence[str]) -> list[ShadeChange]:
    usual = pd.concat([_usual(pairs, name) for name in ("band", "old_shade", "new_shade")], axis=1)
    changed = usual[usual["old_shade"] != usual["new_shade"]].sort_index()
    return [
        ShadeChange(person=person, band=band, old=names[old], new=names[new])
        for person, band, old, new in changed.itertuples()
    ]


def _usual(pairs: pd.DataFrame, column: str) -> pd.Series:
    """Each person's most frequent value; of equally frequent ones, the first in order."""
    counts = pairs.groupby(["person", column], observed=True).size()
    ranked = counts.sort_values(ascending=False, kind="stable").index.to_frame(index=False)
    return ranked.drop_duplicates("person").set_index("person")[column]
