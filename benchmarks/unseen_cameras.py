"""A model's error on simulated photos of unseen people, portraits and measured cameras.

python -m benchmarks.unseen_cameras CAMERAS_CSV PORTRAITS_INDEX [--model MODEL|BUNDLE]

The table of sensitivities has the columns camera, nm, R, G and B. Training draws only made-up
sensors.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer
from toolkit_export.base.batches import Array
from toolkit_export.base.console import track

import toolkit
from recipes.public_photos import split_portraits
from toolkit.data.faces import load_faces
from toolkit.evaluation.metrics import bar_reaches, inside_ellipsoid
from toolkit.network.checkpoint import load_checkpoint
from toolkit.photos.align import Pixels
from toolkit.simulator.faces import photograph
from toolkit.simulator.people import WAVELENGTHS, Person, archive

BANDS = {"below 40": (0, 40), "40-50": (40, 50), "50-60": (50, 60), "60 and above": (60, 100)}
LARGE_ERROR = 5  # ΔE


def read_sensors(path: Path) -> list[Array]:
    return [
        np.stack([np.interp(WAVELENGTHS, rows["nm"], rows[channel]) for channel in "RGB"], axis=1)
        for _, rows in pd.read_csv(path).groupby("camera")
    ]


def unseen_by(model: Path | None, portraits: Path) -> tuple[list[Person], list[Pixels]]:
    """The archive's people whom a checkpoint has not seen, and the portraits that are held out."""
    seen = load_checkpoint(model).has_seen([person.name for person in archive()])
    people = [person for person, known in zip(archive(), seen, strict=True) if not known]
    return people, list(load_faces(split_portraits(portraits)[1]).crops(slice(None)))


def main(
    cameras: Path,
    portraits: Path,
    model: Path | None = None,
    photos_per_band: int = 1000,
    seed: int = 1,
) -> None:
    """Print a Markdown table. A bundle must come from the starter."""
    loaded, sensors = toolkit.load(model), read_sensors(cameras)
    unseen, templates = unseen_by(None if loaded.is_starter else model, portraits)
    rng = np.random.default_rng(seed)

    print(
        "| L* | People | Mean ΔE | L* bias | 90% coverage | Slider reaches | Flagged | "
        f"Errors above ΔE {LARGE_ERROR} flagged |\n|---|---|---|---|---|---|---|---|"
    )
    means, caught = [], []
    for name, (low, high) in BANDS.items():
        people = [person for person in unseen if low <= person.lab[0] < high]
        sitters = [people[number % len(people)] for number in range(photos_per_band)]
        crops = [
            photograph(person, rng, templates, sensors[rng.integers(len(sensors))])
            for person in track(sitters, f"Photographing L* {name}")
        ]
        outputs = loaded.run(np.stack(crops))
        truth = np.stack([person.lab for person in sitters])
        error = outputs["lab"] - truth
        reached = bar_reaches(truth, outputs["bar_lab"], outputs["axis"])
        covered = inside_ellipsoid(error, outputs["covariance"], 0.9)
        delta_e, flagged = np.linalg.norm(error, axis=1), outputs["uncertain"].ravel()
        means.append(delta_e.mean())
        large, share = flagged[delta_e > LARGE_ERROR], "none so large"
        if len(large):
            caught.append(large.mean())
            share = f"{large.mean():.0%} of {len(large)}"
        print(
            f"| {name} | {min(len(people), photos_per_band)} | {means[-1]:.2f} | "
            f"{error[:, 0].mean():+.2f} | {covered.mean():.1%} | {reached.mean():.1%} | "
            f"{flagged.mean():.0%} | {share} |"
        )
    print(
        f"\nMean ΔE {np.mean(means):.2f}; worst band {max(means) / min(means):.2f} times the best"
    )
    if len(caught) > 1:
        print(f"Large errors flagged, best band minus worst: {100 * np.ptp(caught):.0f} points")


if __name__ == "__main__":
    typer.run(main)
