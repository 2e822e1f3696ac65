"""Rebuild the packaged starter model.

python -m recipes.build_starter PORTRAITS_INDEX FAIRFACE_INDEX...

Each index is a manifest, and FairFace's have its `age` column. Every fifth photo of each set is
held out, to judge the model. The teacher is downloaded from Hugging Face.
"""

import tempfile
from pathlib import Path

import typer

import toolkit
from recipes.public_photos import split_fairface, split_portraits, write_manifest
from recipes.teacher import estimate_lightness
from toolkit.assets import STARTER
from toolkit.data.faces import load_faces
from toolkit.data.manifest import ESTIMATE, read_manifest
from toolkit.network.checkpoint import save_checkpoint
from toolkit.training.unlabelled import apparent_skin

PEOPLE, PHOTOS = 600, 30
BATCH_SIZE, LEARNING_RATE = 16, 7e-3
# Two below the estimates' own mean. It puts their darkest tenth at the archive's African group.
MEAN_LIGHTNESS = 54.0


def main(portraits: Path, fairface: list[Path], out: Path = STARTER, epochs: int = 44) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        templates = write_manifest(split_portraits(portraits)[0].rows, folder / "templates.csv")
        # Without FairFace's numbers for people, which a team's own people would be taken for.
        real = split_fairface(fairface)[0].drop(columns=["person", "group"], errors="ignore")
        faces = load_faces(read_manifest(write_manifest(real, folder / "all.csv"), labelled=False))
        real = faces.rows.drop(columns="person")
        real[ESTIMATE] = estimate_lightness(real["image"].tolist(), apparent_skin(faces)[1])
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
    save_checkpoint(model, out)


if __name__ == "__main__":
    typer.run(main)
