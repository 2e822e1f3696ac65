"""`follow` against a search of every frame, on clips made by moving real photos.

python -m benchmarks.following BUNDLE MANIFEST

A clip puts a photo's eyes 50 to 130 pixels apart. Each frame is shifted, turned and zoomed at
random, and gets new noise. The clip ends with a cut to another person, whose eyes are put in the
same place: the hardest change to notice.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import typer

from toolkit.photos.align import Pixels
from toolkit.photos.decode import read_photo
from toolkit.photos.errors import RefusedError
from toolkit.predict.model import Model, load_skin_model
from toolkit_export.base.console import track

FRAMES = 6
# The standard deviation of the shift in eye distances, the share of the light, and the noise.
KINDS = {"Held still": (0.015, 1.0, 3), "Moving": (0.1, 1.0, 3), "Dim": (0.015, 0.5, 5)}


def clip(model: Model, pair: list[Pixels], kind: str, rng: np.random.Generator) -> Iterator[Pixels]:
    (sway, light, noise), span = KINDS[kind], rng.uniform(50, 130)
    for photo, count in zip(pair, (FRAMES, 1), strict=True):
        left, right = model.predict(photo).crop.face.eyes
        for _ in range(count):
            gain = span / (right - left) * (1 + complex(*rng.normal(0, sway / 2, 2)))
            shift = 240 + 280j + span * complex(*rng.normal(0, sway, 2)) - gain * (left + right) / 2
            matrix = [[gain.real, -gain.imag, shift.real], [gain.imag, gain.real, shift.imag]]
            moved = cv2.warpAffine(photo, np.array(matrix), (480, 640))
            grain = rng.standard_normal(moved.shape, np.float32)
            yield (np.float32(light) * moved + noise * grain).round().clip(0, 255).astype(np.uint8)


def measure(model: Model, frames: list[Pixels]) -> dict[str, float]:
    followed = [model.follow(frame) for frame in frames]
    ours = np.array([one.lab for one in followed[:FRAMES]])
    searched = np.array([model.predict(frame).lab for frame in frames[:FRAMES]])
    changes = np.diff([one.person for one in followed]) > 0
    cut = float(np.linalg.norm(followed[-1].lab - ours[-1]))
    return {
        "ΔE between frames, searched": np.linalg.norm(np.diff(searched, axis=0), axis=1).mean(),
        "ΔE between frames, followed": np.linalg.norm(np.diff(ours, axis=0), axis=1).mean(),
        "ΔE between the two routes' means": float(np.linalg.norm((ours - searched).mean(axis=0))),
        "Frames taken for a new person, %": 100 * changes[:-1].mean(),
        "Cuts noticed, %": 100 * changes[-1],
        "ΔE across the other cuts": np.nan if changes[-1] else cut,
    }


def main(bundle: Path, manifest: Path, count: int = 200) -> None:
    model, rows, rng = load_skin_model(bundle), pd.read_csv(manifest), np.random.default_rng(0)
    table = {}
    for kind in KINDS:
        clips = []
        for _, first in track([*rows.sample(count, random_state=rng).iterrows()], kind):
            other = rows[rows.person != first.person].sample(random_state=rng).iloc[0]
            pair = [read_photo(manifest.parent / row.image) for row in (first, other)]
            with suppress(RefusedError):
                clips.append(measure(model, [*clip(model, pair, kind, rng)]))
        table[kind] = pd.DataFrame(clips).mean()
        table[kind]["Clips without a refusal"] = len(clips)
    print(pd.DataFrame(table).round(2))


if __name__ == "__main__":
    typer.run(main)
