"""What combining gains, and whether coverage holds, on simulated photos of unseen people.

python -m benchmarks.several_photos CAMERAS_CSV PORTRAITS_INDEX

Each person has one measured camera. Their photos are either taken apart, each in its own light, or
are one photo with fresh noise and exposure, as a live camera gives it.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer
from toolkit_export.base.console import track

import toolkit
from benchmarks.unseen_cameras import read_sensors
from recipes.public_photos import split_portraits
from toolkit.data.faces import load_faces
from toolkit.evaluation.metrics import inside_ellipsoid
from toolkit.network.checkpoint import load_checkpoint
from toolkit.simulator.faces import photograph
from toolkit.simulator.people import archive, choose_people
from toolkit.simulator.sheets import FACE

COUNTS = (1, 3, 10)


def main(cameras: Path, portraits: Path, people: int = 300, seed: int = 1) -> None:
    model, sensors, rng = toolkit.load(), read_sensors(cameras), np.random.default_rng(seed)
    templates = list(load_faces(split_portraits(portraits)[1]).crops(slice(None)))
    everybody = choose_people(len(archive()), rng)
    seen = load_checkpoint().has_seen([person.name for person in everybody])
    unseen = [person for person, known in zip(everybody, seen, strict=True) if not known]
    rows = []
    for person in track(unseen[:people], "Photographing"):
        sensor = sensors[rng.integers(len(sensors))]
        apart = [photograph(person, rng, templates, sensor) for _ in range(max(COUNTS))]
        noisy = (apart[0] * rng.normal(1, 0.02) + rng.normal(0, 2, apart[0].shape) for _ in apart)
        live = [frame.clip(0, 255).round().astype(np.uint8) for frame in noisy]
        for kind, photos in ("taken apart", apart), ("one scene", live):
            session = toolkit.Session(model)
            for count, photo in enumerate(photos, 1):
                try:
                    answer = session.add(model.predict(photo, FACE))
                except toolkit.RefusedError:
                    continue
                if count in COUNTS:
                    error, covariance = answer.lab - person.lab, answer.covariance
                    covered = inside_ellipsoid(error, covariance, 0.9)
                    sizes = np.linalg.norm(error), answer.sigma
                    notes = answer.uncertain, answer.settled, answer.disagree
                    rows.append((kind, count, *sizes, covered, *notes))
    measures = ["mean ΔE", "σ", "90% coverage", "flagged", "settled", "disagree"]
    table = pd.DataFrame(rows, columns=["photos", "count", *measures])
    print(table.groupby(["photos", "count"]).mean().round(3).to_string())


if __name__ == "__main__":
    typer.run(main)
