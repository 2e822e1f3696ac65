"""What `toolkit train --init starter` makes of simulated studies, judged on fresh people.

python -m benchmarks.small_studies studies CAMERAS_CSV PORTRAITS_INDEX FOLDER --people 30 --seeds 40
python -m benchmarks.small_studies table FOLDER
python -m benchmarks.small_studies equal-models CAMERAS_CSV PORTRAITS_INDEX FOLDER
python -m benchmarks.small_studies real-lights CAMERAS_CSV PORTRAITS_INDEX FOLDER MUCT_MANIFEST
python -m benchmarks.small_studies time

FOLDER keeps the simulated photos and a line for each finished study, so a run can stop and go on.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stderr
from dataclasses import replace
from functools import cache, partial
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from numpy.linalg import norm
from PIL import Image
from scipy.optimize import brentq
from toolkit_export.base.console import track
from torch import Tensor

import toolkit
from benchmarks.unseen_cameras import read_sensors
from recipes.public_photos import split_portraits
from toolkit.data.cache import FaceCache
from toolkit.data.faces import Faces, load_faces
from toolkit.data.manifest import read_manifest
from toolkit.domain.colour import Floats
from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE
from toolkit.domain.tuning import Step
from toolkit.evaluation.answers import predict_checkpoint
from toolkit.evaluation.baselines import cheek_colours
from toolkit.evaluation.consistency import measure_consistency
from toolkit.evaluation.metrics import inside_ellipsoid
from toolkit.evaluation.paired import paired_difference
from toolkit.network.checkpoint import load_checkpoint
from toolkit.network.examples import features_of
from toolkit.photos.crop import Crop
from toolkit.photos.face import Face
from toolkit.simulator.faces import photograph
from toolkit.simulator.people import Person, archive, choose_people
from toolkit.studies.mistakes import likely_mistakes
from toolkit.studies.small_study import SmallStudy, climb
from toolkit.training.plan import Plan, choose_recipe

POPULATION, PHOTOS, CAMERAS = 600, 10, 3
SIZES = (15, 30, 100, 300)
OFFSET, HARM = 3.0, 0.1  # ΔE
DARK = 50  # L*
LAB = ["L", "a", "b"]

app = typer.Typer()
starter = cache(load_checkpoint)


@cache
def population(cameras: Path, portraits: Path, folder: Path, camera: int) -> tuple[Faces, Tensor]:
    """People, portraits and one camera that the starter has not seen, and its trunk's output."""
    everyone = choose_people(len(archive()), np.random.default_rng(0))
    seen = starter().has_seen([person.name for person in everyone])
    people = [person for person, known in zip(everyone, seen, strict=True) if not known]
    templates = list(load_faces(split_portraits(portraits)[1]).crops(slice(None)))
    sensors = read_sensors(cameras)
    sensor, photos, rows = sensors[camera * len(sensors) // CAMERAS], FaceCache(folder), []

    def shoot(person: Person, number: int) -> Crop:
        rng = np.random.default_rng((camera, number))
        return Crop(photograph(person, rng, templates, sensor), Face(LEFT_EYE, RIGHT_EYE), 1)

    for number in track(range(POPULATION * PHOTOS), f"Photographing with camera {camera + 1}"):
        person, key = people[number // PHOTOS], f"{camera}-{number}"
        photos.fill(key, partial(shoot, person, number))
        rows.append([number, key, person.name, person.name, False, *person.lab])
    table = pd.DataFrame(rows, columns=["row", "content", "person", "identity", "seen", *LAB])
    faces = Faces(table, table[:0], table["content"].to_numpy(object), photos)
    return faces, features_of(starter().network, faces, "Reading the photos")


def one_study(faces: Faces, features: Tensor, size: int, offset: float, plan: Plan) -> pd.Series:
    """A seed has the same people with and without an offset, whose direction is random."""
    rng = np.random.default_rng((size, plan.seed))
    inside = (rng.permutation(POPULATION) < size).repeat(PHOTOS)
    direction = rng.normal(size=3)
    direction /= norm(direction)
    faces = replace(faces, rows=faces.rows.copy())
    faces.rows[LAB] += offset * direction
    study, fresh = faces.subset(inside), faces.subset(~inside)
    with redirect_stderr(StringIO()):
        model = climb(SmallStudy(starter(), study, plan))
    tuning, colours = model.info.tuning, starter().read(features)[0]
    assert tuning is not None
    retrained = tuning.step == "everything"
    mean, covariance = model.read(
        features_of(model.network, fresh, "Testing")
        if retrained
        else features[np.flatnonzero(~inside)]
    )
    assert covariance is not None
    error = fresh.lab - mean
    change = norm(error, axis=1) - norm(fresh.lab - colours[~inside], axis=1)
    dark = fresh.lab[:, 0] - offset * direction[0] < DARK
    return pd.Series(
        {
            "people": size,
            "seed": plan.seed,
            "up_to": plan.up_to,
            "offset": offset,
            "step": tuning.step,
            "verdict": tuning.verdicts.overall.verdict,
            "exits_1": bool(model.info.faults),
            "accused": bool(likely_mistakes(study, colours[inside])),
            "change": change.mean(),
            "dark_change": change[dark].mean(),
            "coverage": inside_ellipsoid(error, covariance, 0.9).mean(),
            "flagged": np.mean(np.asarray(model.uncertain(mean, covariance))),
            "along_offset": mean.mean(axis=0) @ direction,
            "bias": norm(error.mean(axis=0)),
        }
    )


def _finished(folder: Path) -> pd.DataFrame:
    log = folder / "studies.jsonl"
    lines = log.read_text("utf-8").splitlines() if log.exists() else []
    return pd.DataFrame(map(json.loads, lines))


@app.command()
def studies(
    cameras: Path,
    portraits: Path,
    folder: Path,
    people: int = 30,
    seeds: int = 40,
    twin: bool = True,
    up_to: Step = "everything",
) -> None:
    """Run each seed's study with an offset and, as its twin, without one."""
    done = {(row.people, row.seed, row.offset) for row in _finished(folder).itertuples()}
    recipe = choose_recipe("default", starting_trunk=starter().info.architecture.trunk)
    for seed in track(range(seeds), f"Studies of {people} people"):
        for offset in (OFFSET, 0.0)[: 1 + twin]:
            if (people, seed, offset) not in done:
                pool = population(cameras, portraits, folder, seed % CAMERAS)
                result = one_study(*pool, people, offset, Plan(recipe, seed=seed, up_to=up_to))
                with (folder / "studies.jsonl").open("a", encoding="utf-8") as log:
                    print(result.to_json(), file=log)


@app.command()
def table(folder: Path) -> None:
    """Print the figures of all finished studies."""
    done = _finished(folder)
    for (size, offset, up_to), part in done.groupby(["people", "offset", "up_to"]):
        covered, untrue = part["coverage"], (part["verdict"] == "better") & (part["change"] >= 0)
        print(
            f"{size} people, offset {offset:g}, up to {up_to}: {len(part)} studies\n"
            f"  worse by over {HARM}: {(part['change'] > HARM).sum()}; change in ΔE "
            f"{part['change'].mean():+.2f}, at most {part['change'].max():+.2f}, below L* {DARK} "
            f"{part['dark_change'].mean():+.2f}; mean error left {part['bias'].mean():.2f}\n"
            f"  coverage {covered.mean():.1%}, {covered.min():.0%} to {covered.max():.0%}, 85-95% "
            f"in {covered.between(0.85, 0.95).sum()}; flagged {part['flagged'].mean():.0%}\n"
            f"  kept {part['step'].value_counts().to_dict()}\n"
            f"  verdicts {part['verdict'].value_counts().to_dict()}, untrue {untrue.sum()}\n"
            f"  exit 1 in {part['exits_1'].sum()}; somebody accused in {part['accused'].sum()}"
        )
    # Twins differ by the offset alone, so what is gained on the starter's own bias cancels.
    along = done.pivot(index=["people", "seed"], columns="offset", values="along_offset")
    for size, share in ((along[OFFSET] - along[0]) / OFFSET).dropna().groupby("people"):
        print(
            f"{size} people: {share.mean():.0%} ± {share.sem():.0%} of the offset removed; 80% or "
            f"more in {(share >= 0.8).sum()} of {len(share)} pairs"
        )


@app.command()
def equal_models(cameras: Path, portraits: Path, folder: Path, trials: int = 400) -> None:
    """Two copies of the starter, moved in different directions until they err equally."""
    faces, features = population(cameras, portraits, folder, 0)
    error, rng = faces.lab - starter().read(features)[0], np.random.default_rng(0)
    error = (error - error.mean(axis=0)).reshape(POPULATION, PHOTOS, 3)
    level = norm(error, axis=2).mean() + 0.25

    def moved(direction: Floats) -> Floats:
        length = brentq(lambda k: norm(error - k * direction, axis=2).mean() - level, 0, 1e3)
        return np.asarray(norm(error - length * direction, axis=2))

    pairs = [[moved(direction) for direction in rng.normal(size=(2, 3))] for _ in range(trials)]
    for size in SIZES:
        people, wrong = np.arange(size).repeat(PHOTOS), 0
        for old, new in track(pairs, f"Comparing on {size} people"):
            drawn = rng.integers(POPULATION, size=size)
            found = paired_difference(old[drawn].ravel(), new[drawn].ravel(), people)
            wrong += found.verdict != "cannot tell"
        print(f"{size} people: better or worse in {wrong} of {trials}")


@app.command()
def real_lights(cameras: Path, portraits: Path, folder: Path, muct: Path, seeds: int = 6) -> None:
    """What a study of 30 in simulated light does to the answers under real lights."""
    real = load_faces(read_manifest(muct, labelled=None))
    faces, cheeks = population(cameras, portraits, folder, 0)[0], cheek_colours(real)
    own = pd.Series(cheeks[:, 0]).groupby(real.people).transform("mean")
    quarters = own <= own.quantile(0.25), own >= own.quantile(0.75)
    models = [starter()]
    for seed in range(seeds):
        inside = (np.random.default_rng((30, seed)).permutation(POPULATION) < 30).repeat(PHOTOS)
        models.append(climb(SmallStudy(starter(), faces.subset(inside), Plan(up_to="head"))))
    for model in models:
        answers = predict_checkpoint(model, real)
        found = measure_consistency(real, answers)
        assert found is not None
        name = model.info.tuning.step if model.info.tuning else "starter"
        dark, light = (answers.mean[quarter, 0].mean() for quarter in quarters)
        print(
            f"{name}: repeat {found.overall.repeat:.2f}, spread {found.overall.spread:.2f}, "
            f"L* of the darkest and lightest quarters {dark:.1f} and {light:.1f}"
        )


@app.command("time")
def time_command(side: int = 1024) -> None:
    """The command itself on 300 JPEGs of `side` pixels, finding the faces with an empty cache."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        manifest = toolkit.simulate(folder / "study", people=30, photos=PHOTOS)
        rows = pd.read_csv(manifest)[["image", "person", *LAB]]
        for path in (manifest.parent / image for image in rows["image"]):
            Image.open(path).resize((side, side)).save(path, quality=95)
        rows.assign(person="volunteer " + rows["person"]).to_csv(manifest, index=False)
        options = ["--data", str(manifest), "--init", "starter", "--out", str(folder / "model")]
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "toolkit", "train", *options],
            env=os.environ | {"TOOLKIT_CACHE": str(folder / "cache")},
            check=True,
        )
        used = os.times().children_user + os.times().children_system
        print(f"{time.perf_counter() - began:.0f} s, and {used:.0f} s of CPU time")


if __name__ == "__main__":
    app()
