"""How often the quality graph refuses real photos, as they are and dimmed, and their toned copies.

python -m benchmarks.one_hue MANIFEST... [--most PHOTOS]

Each face is cut out at twice the crop's size, changed, saved as JPEG and reduced to the crop.
"""

import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer
from numpy.typing import ArrayLike
from PIL import Image, ImageOps

from toolkit.data.manifest import read_manifest
from toolkit.domain.colour import decode, encode
from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE
from toolkit.domain.quality_contract import MAX_FLAW
from toolkit.photos.align import Pixels, resample
from toolkit.photos.decode import read_photo
from toolkit.photos.finder import BUILT_IN
from toolkit_export.base.console import track

SEPIA = np.array([[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]])
TONES = (  # of black, white and the middle
    ((20, 10, 0), (255, 245, 225), (160, 115, 80)),
    ((0, 10, 40), (235, 245, 255), (80, 130, 170)),
    ((40, 20, 10), (255, 220, 180)),
    ((0, 0, 0), (255, 219, 173)),
)


def _dimmed(pixels: Pixels, light: ArrayLike) -> Pixels:
    return encode(decode(np.arange(256) / 255)[pixels] * np.asarray(light))


def _toned(pixels: Pixels, index: int) -> Pixels:
    if (kind := index % (len(TONES) + 1)) == len(TONES):
        return np.asarray((pixels @ SEPIA.T).clip(0, 255), np.uint8)
    return np.asarray(ImageOps.colorize(Image.fromarray(pixels).convert("L"), *TONES[kind]))


def _copies(pixels: Pixels, index: int) -> Iterator[tuple[str, Pixels, int]]:
    """Each with its name and its JPEG quality."""
    yield "as it is", pixels, 100
    yield "a tenth of the light", _dimmed(pixels, 0.1), 90
    yield "dim and warm", _dimmed(pixels, (0.3, 0.19, 0.09)), 90
    yield "grey", np.asarray(Image.fromarray(pixels).convert("L").convert("RGB")), 90
    yield "toned", _toned(pixels, index), 90
    yield "toned, quality 75", _toned(pixels, index), 75
    yield "toned and dim", _toned(_dimmed(pixels, 0.25), index), 90


def main(manifests: list[Path], most: int = 300) -> None:
    for manifest in manifests:
        images = read_manifest(manifest, labelled=False).rows["image"]
        refused, faces = Counter[str](), 0
        for image in track(
            images.sample(min(most, len(images)), random_state=0).tolist(), "Judging"
        ):
            photo = read_photo(image)
            for found in BUILT_IN.find(photo)[:1]:
                (left, right), size, faces = found.face.eyes, 2 * SIZE, faces + 1
                step = (right - left) / (size * (RIGHT_EYE[0] - LEFT_EYE[0]))
                face = resample(photo, left - step * size * complex(*LEFT_EYE), step, size, 1)
                for name, pixels, quality in _copies(face, faces):
                    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
                    crop = np.asarray(Image.open(file).reduce(2))
                    refused[name] += BUILT_IN.quality(crop[None])["no_colour"].item() > MAX_FLAW
        print(f"{manifest}: refused of {faces}: {dict(refused)}")


if __name__ == "__main__":
    typer.run(main)
