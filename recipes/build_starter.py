"""Rebuild the packaged starter model.

python -m recipes.build_starter PORTRAITS_INDEX FAIRFACE_INDEX...

Each index is a manifest, and FairFace's have its `age` column. Every fifth photo of each set is
held out, to judge the model.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
import typer

import toolkit
from recipes.public_photos import split_fairface, split_portraits, write_manifest
from toolkit.assets import STARTER
from toolkit.data.faces import load_faces
from toolkit.data.identity import by_identity, identify
from toolkit.data.manifest import read_manifest
from toolkit.network.checkpoint import Checkpoint, save_checkpoint
from toolkit.training.calibration import calibrate
from toolkit.training.sets import three_sets
from toolkit.training.train import score_on_test

PEOPLE, PHOTOS = 600, 30
BATCH_SIZE, LEARNING_RATE = 12, 4e-3
# FairFace has people of all tones alike. The archive's groups run from L* 40 to 62.
MEAN_LIGHTNESS = 51.0

# Training for steadiness pulls L* towards the middle, and this gives some of the range back.
STRETCH = 1.07


def save_stretched(model: Checkpoint, data: Path, out: Path) -> None:
    """Stretch L* about the head's typical value, then calibrate and test as `train` did."""
    layer, faces = model.network.head.mean.linear, load_faces(read_manifest(data))
    with torch.no_grad():
        layer.weight[0] *= STRETCH
        layer.bias[0] *= STRETCH
    rows, info = identify(faces.rows), model.info
    assert info.calibration is not None
    _, calibrating, testing = three_sets(
        by_identity(rows), np.zeros(len(faces), bool), info.provenance.seed
    )
    calibration = calibrate(model.network, faces.subset(calibrating), info.calibration.flag_rate)
    model = Checkpoint(model.network, info.model_copy(update={"calibration": calibration}))
    identities = rows["identity"].to_numpy(object)[testing]
    metrics, skill = score_on_test(model, faces.subset(testing), identities)
    tested = model.info.model_copy(update={"metrics": metrics, "skill": skill})
    save_checkpoint(model.network, tested, out)


def main(portraits: Path, fairface: list[Path], out: Path = STARTER, epochs: int = 13) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        templates = write_manifest(split_portraits(portraits)[0].rows, folder / "templates.csv")
        # Without FairFace's numbers for people, which a team's own people would be taken for.
        real = split_fairface(fairface)[0].drop(columns=["person", "group"], errors="ignore")
        data = toolkit.simulate(folder / "photos", people=PEOPLE, photos=PHOTOS, faces=templates)
        model = toolkit.train(
            data,
            folder / out.name,
            unlabelled=write_manifest(real, folder / "fairface.csv"),
            unlabelled_lightness=MEAN_LIGHTNESS,
            epochs=epochs,
            batch_size=BATCH_SIZE,
            learning_rate=LEARNING_RATE,
        )
        assert model is not None
        save_stretched(model, data, out)


if __name__ == "__main__":
    typer.run(main)
