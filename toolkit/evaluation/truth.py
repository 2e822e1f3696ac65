"""A manifest's labels, in the form in which predictions are scored against them."""

import numpy as np
import pandas as pd

from toolkit.data.faces import Faces
from toolkit.data.manifest import Manifest
from toolkit.data.shades import Shades
from toolkit.evaluation.scoring import Truth
from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError

_NAMES_SHOWN = 10


def check_best_shades(manifest: Manifest, shades: Shades | None) -> None:
    """Refuse a `best_shade` that the catalogue lacks, since leaving it out would bias the ranks."""
    if "best_shade" not in manifest.rows:
        return
    if shades is None:
        say("The manifest has best_shade. Give its catalogue with --shades to have it ranked.")
        return
    rows = manifest.rows
    unknown = rows[~rows["best_shade"].isin(["", *shades.names])].drop_duplicates("best_shade")
    if len(unknown):
        shown = unknown.head(_NAMES_SHOWN).itertuples()
        raise InputError(
            f"The shade catalogue lacks {len(unknown):,} of the names under best_shade in "
            f"{manifest.path}: {', '.join(f'{r.best_shade!r} (row {r.row})' for r in shown)}. "
            "Give --shades the catalogue that they were chosen from, or correct them."
        )


def truth_of(faces: Faces, shades: Shades | None) -> Truth:
    rows = faces.rows
    groups = np.array(rows["group"], dtype=object) if "group" in rows else None
    if shades is None:
        return Truth(faces.lab, faces.people, groups)
    best = pd.Index(shades.names).get_indexer(rows["best_shade"]) if "best_shade" in rows else None
    return Truth(faces.lab, faces.people, groups, shades.lab, best)
