"""Train the packaged face finder.

python -m recipes.train_finder FACE_MESH FACELESS_FOLDER PORTRAITS_INDEX FAIRFACE_INDEX...

FACE_MESH is face_landmark.tflite, from the wheel of mediapipe 0.10.14, and marks the eyes. The
folder holds photos without a face. Each index is a manifest with rough eye positions. Every fifth
face and three in ten faceless photos are left out, for choosing and measuring.
"""

from pathlib import Path

import numpy as np
import torch
import typer
from safetensors.torch import save

from recipes.finder.cutouts import Cutout, cut_out
from recipes.finder.fitting import fit, round_to_int8
from recipes.finder.heads import FaceMesh, drawn_heads, real_heads
from recipes.finder.scenery import below_the_face, faceless_photos, recoloured, texture
from recipes.finder.views import Views
from recipes.public_photos import split_fairface, split_portraits
from toolkit.assets import FINDER
from toolkit.photos.decode import read_photo
from toolkit_export.base.console import say, track
from toolkit_export.base.files import replacing

DRAWN_HEADS = 1_800
TEXTURES, TEXTURE_SIZE = 1_200, 160
PORTRAIT_COPIES = 3  # only they show real hair and shoulders


def _cutouts(
    mesh: FaceMesh, portraits: Path, fairface: list[Path], rng: np.random.Generator
) -> list[Cutout]:
    officials = real_heads(split_portraits(portraits)[0].rows, mesh)
    everyday = real_heads(split_fairface(fairface)[0], mesh)
    heads = [*everyday, *officials * PORTRAIT_COPIES, *drawn_heads(DRAWN_HEADS, rng)]
    return cut_out(heads, officials, rng)


def main(
    mesh: Path,
    faceless: Path,
    portraits: Path,
    fairface: list[Path],
    out: Path = FINDER,
    steps: int = 10_000,
) -> None:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    scenery = [read_photo(path) for path in faceless_photos(faceless, "training")]
    scenery += [recoloured(photo, rng) for photo in scenery]
    scenery += [texture(rng, TEXTURE_SIZE) for _ in track(range(TEXTURES), "Drawing textures")]
    scenery += [
        below_the_face(read_photo(row.image), row.left_eye_y, row.right_eye_x - row.left_eye_x)
        for row in split_portraits(portraits)[0].rows[::2].itertuples()
    ]
    network = fit(Views(_cutouts(FaceMesh(mesh), portraits, fairface, rng), scenery, rng), steps)
    round_to_int8(network)
    weights = {name: values.contiguous() for name, values in network.state_dict().items()}
    with replacing(out) as temporary:
        temporary.write_bytes(save(weights))
    say(f"Wrote {out}.")


if __name__ == "__main__":
    typer.run(main)
