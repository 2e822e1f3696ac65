"""A model's error on simulated photos of unseen people, portraits and measured cameras.

python -m benchmarks.unseen_cameras [--model MODEL|BUNDLE] CAMERAS_CSV PORTRAITS_INDEX COMMAND

The table of sensitivities has the columns camera, nm, R, G and B. Training draws only made-up
sensors. A bundle must come from the starter.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from numpy.linalg import norm

import toolkit
from recipes.public_photos import split_portraits
from toolkit.data.faces import load_faces
from toolkit.evaluation.metrics import bar_reaches, inside_ellipsoid
from toolkit.network.checkpoint import load_checkpoint
from toolkit.predict.model import load_skin_model
from toolkit.simulator import sheets
from toolkit.simulator.faces import photograph
from toolkit.simulator.people import WAVELENGTHS, Person, archive, choose_people
from toolkit_export.base.batches import Array
from toolkit_export.base.console import track

BANDS = {"below 40": (0, 40), "40-50": (40, 50), "50-60": (50, 60), "60 and above": (60, 100)}
LARGE_ERROR = 5  # ΔE
COUNTS = (1, 3, 10)  # of photos combined
SHEETS = {
    "Paper below the chin": toolkit.Reference(sheets.UNDER_CHIN),
    "Paper beside a cheek": toolkit.Reference(sheets.BESIDE_CHEEK),
    "Grey card below the chin": toolkit.Reference(sheets.UNDER_CHIN, sheets.GREY_CARD_LAB),
}

app = typer.Typer()


def read_sensors(path: Path) -> list[Array]:
    return [
        np.stack([np.interp(WAVELENGTHS, rows["nm"], rows[channel]) for channel in "RGB"], axis=1)
        for _, rows in pd.read_csv(path).groupby("camera")
    ]


class Studio:
    """A model, and the people, portraits and cameras that are new to it."""

    def __init__(self, cameras: Path, portraits: Path, model: Path | None, seed: int) -> None:
        self.model, self.rng = load_skin_model(model), np.random.default_rng(seed)
        self.templates = list(load_faces(split_portraits(portraits)[1]).crops(slice(None)))
        self._sensors = read_sensors(cameras)
        self._checkpoint = load_checkpoint(None if self.model.is_starter else model)

    def any_sensor(self) -> Array:
        return self._sensors[self.rng.integers(len(self._sensors))]

    def unseen(self, people: list[Person]) -> list[Person]:
        seen = self._checkpoint.has_seen([person.name for person in people])
        return [person for person, known in zip(people, seen, strict=True) if not known]

    def sitters(self, photos: int) -> Iterator[tuple[str, list[Person]]]:
        """For each band, who sits for each photo. Its people take turns."""
        for name, (low, high) in BANDS.items():
            people = self.unseen([person for person in archive() if low <= person.lab[0] < high])
            yield name, list(islice(cycle(people), photos))


@app.callback()
def main(
    context: typer.Context, cameras: Path, portraits: Path, model: Path | None = None, seed: int = 1
) -> None:
    context.obj = Studio(cameras, portraits, model, seed)


@app.command()
def one_photo(context: typer.Context, photos_per_band: int = 1000) -> None:
    """The error, and how well the model knows it, by lightness."""
    studio: Studio = context.obj
    print(
        "| L* | People | Mean ΔE | L* bias | 90% coverage | Slider reaches | Flagged | "
        f"Errors above ΔE {LARGE_ERROR} flagged |\n|---|---|---|---|---|---|---|---|"
    )
    means = []
    for name, sitters in studio.sitters(photos_per_band):
        crops = [
            photograph(person, studio.rng, studio.templates, studio.any_sensor())
            for person in track(sitters, f"Photographing L* {name}")
        ]
        outputs = studio.model.run(np.stack(crops))
        truth = np.stack([person.lab for person in sitters])
        error = outputs["lab"] - truth
        reached = bar_reaches(truth, outputs["bar_lab"], outputs["axis"])
        covered = inside_ellipsoid(error, outputs["covariance"], 0.9)
        delta_e, flagged = norm(error, axis=1), outputs["uncertain"].ravel()
        means.append(delta_e.mean())
        large = flagged[delta_e > LARGE_ERROR]
        caught = f"{large.mean():.0%} of {len(large)}" if len(large) else "none so large"
        print(
            f"| {name} | {len({person.name for person in sitters})} | {means[-1]:.2f} | "
            f"{error[:, 0].mean():+.2f} | {covered.mean():.1%} | {reached.mean():.1%} | "
            f"{flagged.mean():.0%} | {caught} |"
        )
    print(f"\nMean ΔE {np.mean(means):.2f}")


@app.command()
def several_photos(context: typer.Context, people: int = 300) -> None:
    """What combining gains, and whether coverage holds.

    Each person has one camera. Their photos are either taken apart, each in its own light, or are
    one photo with fresh noise and exposure, as a live camera gives it.
    """
    studio: Studio = context.obj
    rng, rows = studio.rng, []
    unseen = studio.unseen(choose_people(len(archive()), rng))
    for person in track(unseen[:people], "Photographing"):
        sensor = studio.any_sensor()
        apart = [photograph(person, rng, studio.templates, sensor) for _ in range(max(COUNTS))]
        noisy = (apart[0] * rng.normal(1, 0.02) + rng.normal(0, 2, apart[0].shape) for _ in apart)
        live = [frame.clip(0, 255).round().astype(np.uint8) for frame in noisy]
        for kind, photos in ("taken apart", apart), ("one scene", live):
            session = toolkit.Session(studio.model)
            for count, photo in enumerate(photos, 1):
                try:
                    answer = session.add(studio.model.predict(photo, sheets.FACE))
                except toolkit.RefusedError:
                    continue
                if count in COUNTS:
                    error = answer.lab - person.lab
                    covered = inside_ellipsoid(error, answer.covariance, 0.9)
                    notes = answer.uncertain, answer.settled, answer.disagree
                    rows.append((kind, count, norm(error), answer.sigma, covered, *notes))
    measures = ["mean ΔE", "σ", "90% coverage", "flagged", "settled", "disagree"]
    table = pd.DataFrame(rows, columns=["photos", "count", *measures])
    print(table.groupby(["photos", "count"]).mean().round(3).to_string())


@app.command()
def known_surface(context: typer.Context, photos_per_band: int = 500) -> None:
    """What a known surface does to the error, with a table for each sheet."""
    studio: Studio = context.obj
    model, rng, templates = studio.model, studio.rng, studio.templates
    for title, sheet in SHEETS.items():
        print(
            f"\n{title}\n\n| L* | Refused | Mean ΔE, unmarked | Mean ΔE | L* bias | σ | "
            "90% coverage | Flagged |\n|---|---|---|---|---|---|---|---|"
        )
        means, refusals = [], Counter[str]()
        for name, sitters in studio.sitters(photos_per_band):
            errors, answers = [], []
            for person in track(sitters, f"Photographing L* {name}"):
                sensor = studio.any_sensor()
                photo = sheets.photograph_with_sheet(person, sheet, rng, templates, sensor)
                try:
                    answers.append(model.predict(photo, sheets.FACE, reference=sheet))
                except toolkit.RefusedError as error:
                    refusals[error.reason] += 1
                    continue
                errors.append([model.run(photo[None])["lab"][0], answers[-1].lab] - person.lab)
            means.append(norm(errors, axis=2).mean(axis=0))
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
    app()
