"""What `toolkit train --init starter` makes of simulated studies, judged on all other people.

python -m benchmarks.small_studies PORTRAITS_INDEX
"""

import math
import tempfile
from contextlib import redirect_stderr
from dataclasses import replace
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from numpy.linalg import norm
from torch import Tensor

import toolkit
from recipes.public_photos import split_portraits, write_manifest
from toolkit.data.faces import Faces, load_faces
from toolkit.data.headers import LAB
from toolkit.data.manifest import read_manifest
from toolkit.evaluation.metrics import inside_ellipsoid
from toolkit.network.checkpoint import Checkpoint, load_checkpoint
from toolkit.network.examples import features_of
from toolkit.studies.small_study import climb
from toolkit.training.plan import Plan
from toolkit.training.sets import recognised
from toolkit_export.base.console import track

POPULATION, PHOTOS = 700, 5
# The range of L* from which people are recruited, and how many.
STUDIES = (
    *((0, 100, size) for size in (15, 30, 100, 300)),
    *((low, high, 30) for low, high in ((0, 42), (48, 56), (60, 100), (50, 100))),
    (50, 100, 310),
)
OFFSETS = 0, 3  # ΔE between the instrument and the starter's, in a random direction


def judge(
    start: Checkpoint, faces: Faces, features: Tensor, study: tuple[int, ...], seed: int
) -> dict[str, float]:
    low, high, size, offset = study
    rng, lightness = np.random.default_rng(seed), faces.lab[:, 0]
    in_range = (low < lightness) & (lightness < high)
    chosen = np.isin(faces.people, rng.choice(np.unique(faces.people[in_range]), size, False))
    direction, faces = rng.normal(size=3), replace(faces, rows=faces.rows.copy())
    faces.rows[list(LAB)] += offset * direction / norm(direction)
    with redirect_stderr(StringIO()):
        model = climb(start, faces.subset(chosen), Plan(seed=seed))
    (old, _), (new, covariance), tuning = (
        start.read(features),
        model.read(features),
        model.info.tuning,
    )
    assert tuning is not None and covariance is not None
    photos = pd.DataFrame(
        {
            "before": norm(faces.lab - old, axis=1),
            "after": norm(faces.lab - new, axis=1),
            "coverage": inside_ellipsoid(faces.lab - new, covariance, 0.9),
            "moved": norm(new - old - tuning.offset, axis=1),
        }
    )
    inside, outside = photos[in_range & ~chosen], photos[~in_range]
    return {
        "better": tuning.verdicts.overall.verdict == "better",
        **inside.mean().drop("moved").add_prefix("in "),
        **outside.mean().add_prefix("out "),
        "out over 1": (outside["moved"] > 1).mean() if len(outside) else math.nan,
        "out most": outside["moved"].max(),
    }


def main(portraits: Path, seeds: int = 6) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        unseen = write_manifest(split_portraits(portraits)[1].rows, Path(scratch) / "unseen.csv")
        manifest = toolkit.simulate(
            Path(scratch) / "photos", people=POPULATION, photos=PHOTOS, faces=unseen
        )
        # The starter has seen most of the archive's dark people, in other photos. All count as new.
        start, faces = load_checkpoint(), recognised(load_faces(read_manifest(manifest)), None)
    features = features_of(start.network, faces, "Reading the photos")
    runs = [((*study, d), seed) for study in STUDIES for d in OFFSETS for seed in range(seeds)]
    found = pd.DataFrame([judge(start, faces, features, *run) for run in track(runs, "Studies")])
    names = "from L*", "to L*", "people", "offset"
    found.index = pd.MultiIndex.from_tuples([study for study, _ in runs], names=names)
    summary = dict.fromkeys(found, "mean") | {"better": "sum", "out most": "max"}
    print(found.groupby(list(names), sort=False).agg(summary).round(3).to_string(na_rep=""))


if __name__ == "__main__":
    typer.run(main)
