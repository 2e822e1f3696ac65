"""How training's time and memory grow with the rows of a manifest.

python benchmarks/training_scale.py

Rows reuse drawn pictures, each moved by its own eye positions so that the cache holds one crop a
row: 48 KiB each, in a temporary folder. Every size runs in a fresh process.
"""

import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from PIL import Image

from toolkit.data.faces import load_faces
from toolkit.data.manifest import EYES, read_manifest
from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE
from toolkit.simulator.faces import drawn_faces
from toolkit.training.fitting import fit
from toolkit.training.plan import Plan, choose_recipe
from toolkit.training.sets import three_sets

PICTURES = 500


def write_manifest(folder: Path, count: int) -> Path:
    pictures, lab = drawn_faces(PICTURES, seed=0)
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / f"{number}.jpg")
    row = np.arange(count)
    picture_of = row % PICTURES
    rows = pd.DataFrame(lab[picture_of], columns=["L", "a", "b"])
    rows["image"] = [f"{number}.jpg" for number in picture_of]
    rows["person"] = picture_of
    shift = (1 + row // PICTURES)[:, None] / 1000
    rows[list(EYES)] = np.multiply((*LEFT_EYE, *RIGHT_EYE), SIZE) + shift
    rows.to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def measure(count: int) -> list[float]:
    """CPU seconds of each stage, then the peak resident memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOOLKIT_CACHE"] = str(Path(folder, "cache"))
        path = write_manifest(Path(folder), count)
        clock = [time.process_time()]
        manifest = read_manifest(path)
        clock.append(time.process_time())
        faces = load_faces(manifest)
        clock.append(time.process_time())
        sets = three_sets(faces.rows, np.zeros(len(faces), bool), seed=0)
        recipe = replace(choose_recipe("default", epochs=1), augment=False)
        fit(faces.subset(sets[0]), faces.subset(sets[1]), Plan(recipe))
        clock.append(time.process_time())
    unit = 1 if sys.platform == "darwin" else 1024
    return [*np.diff(clock), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6]


def main(rows: Annotated[list[int] | None, typer.Argument()] = None) -> None:
    """Print a Markdown table for these numbers of rows: by default 16,000 and 160,000."""
    print("| Rows | Check the manifest, s | Fill the cache, s | One epoch, s | Peak memory, MB |")
    print("|---|---|---|---|---|")
    for count in rows or (16_000, 160_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            *seconds, memory = process.submit(measure, count).result()
        cells = " | ".join(f"{value:.2f}" for value in seconds)
        print(f"| {count:,} | {cells} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
