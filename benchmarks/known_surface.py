"""What a known surface does to a model's error, on simulated photos by measured cameras.

python -m benchmarks.known_surface CAMERAS_CSV PORTRAITS_INDEX [--model MODEL|BUNDLE]

The people, portraits and cameras are those of benchmarks/unseen_cameras.py.
"""

from collections import Counter
from pathlib import Path

import numpy as np
import typer
from toolkit_export.base.console import track

import toolkit
from benchmarks.unseen_cameras import BANDS, read_sensors, unseen_by
from toolkit.evaluation.metrics import inside_ellipsoid
from toolkit.photos.errors import Refusal, RefusedError
from toolkit.photos.reference import Reference
from toolkit.simulator.sheets import (
    BESIDE_CHEEK,
    FACE,
    GREY_CARD_LAB,
    UNDER_CHIN,
    photograph_with_sheet,
)

SHEETS = {
    "Paper below the chin": Reference(UNDER_CHIN),
    "Paper beside a cheek": Reference(BESIDE_CHEEK),
    "Grey card below the chin": Reference(UNDER_CHIN, GREY_CARD_LAB),
}


def main(
    cameras: Path,
    portraits: Path,
    model: Path | None = None,
    photos_per_band: int = 500,
    seed: int = 1,
) -> None:
    """Print a Markdown table for each sheet. A bundle must come from the starter."""
    loaded, sensors = toolkit.load(model), read_sensors(cameras)
    unseen, templates = unseen_by(None if loaded.is_starter else model, portraits)
    rng = np.random.default_rng(seed)

    for title, sheet in SHEETS.items():
        print(
            f"\n{title}\n\n| L* | Refused | Mean ΔE, unmarked | Mean ΔE | L* bias | σ | "
            "90% coverage | Flagged |\n|---|---|---|---|---|---|---|---|"
        )
        means, refusals = [], Counter[Refusal]()
        for name, (low, high) in BANDS.items():
            people = [person for person in unseen if low <= person.lab[0] < high]
            errors, answers = [], []
            for number in track(range(photos_per_band), f"Photographing L* {name}"):
                person, sensor = people[number % len(people)], sensors[rng.integers(len(sensors))]
                photo = photograph_with_sheet(person, sheet, rng, templates, sensor)
                try:
                    answers.append(loaded.predict(photo, FACE, reference=sheet))
                except RefusedError as error:
                    refusals[error.reason] += 1
                    continue
                errors.append([loaded.run(photo[None])["lab"][0], answers[-1].lab] - person.lab)
            means.append(np.linalg.norm(errors, axis=2).mean(axis=0))
            left = np.array(errors)[:, 1]
            covered = inside_ellipsoid(left, np.stack([one.covariance for one in answers]), 0.9)
            print(
                f"| {name} | {1 - len(answers) / photos_per_band:.0%} | {means[-1][0]:.2f} | "
                f"{means[-1][1]:.2f} | {left[:, 0].mean():+.2f} | "
                f"{np.mean([one.sigma for one in answers]):.1f} | {covered.mean():.0%} | "
                f"{np.mean([one.uncertain for one in answers]):.0%} |"
            )
        print("\nMean ΔE {:.2f} unmarked, and {:.2f} marked".format(*np.mean(means, axis=0)))
        print("Refused:", ", ".join(f"{count} {why}" for why, count in refusals.most_common()))


if __name__ == "__main__":
    typer.run(main)
