from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from toolkit.data.manifest import EYES
from toolkit.simulator.faces import drawn_faces


@dataclass(frozen=True)
class InMemory:
    pictures: np.ndarray
    lab: np.ndarray
    people: np.ndarray

    def __len__(self):
        return len(self.lab)

    def crops(self, indices):
        return self.pictures[indices]


@pytest.fixture(scope="session")
def in_memory():
    """Examples from arrays, each row its own person."""

    def make(pictures, lab, name):
        people = np.array([f"{name}-{row}" for row in range(len(lab))], object)
        return InMemory(pictures, np.asarray(lab, float), people)

    return make


@pytest.fixture(scope="session")
def drawn():
    """Eighty faces. A spare stands in for the fourth, so plain that it is refused as of one hue."""
    return tuple(part[np.r_[:3, 80, 4:80]] for part in drawn_faces(81, seed=1))


@pytest.fixture(scope="session")
def examples(in_memory, drawn):
    """Training and calibration examples."""
    pictures, lab = drawn
    return in_memory(pictures[:40], lab[:40], "a"), in_memory(pictures[40:], lab[40:], "b")


@pytest.fixture(scope="session")
def photos(tmp_path_factory, drawn):
    """A manifest's row for each drawn face."""
    folder = tmp_path_factory.mktemp("private-photos")
    rows = []
    for n, (picture, lab) in enumerate(zip(*drawn, strict=True)):
        Image.fromarray(picture).save(image := folder / f"selfie-{n}.png", compress_level=0)
        group = "Ada's twin" if n == 0 else "panel"
        rows.append([image, f"volunteer-{n}", *lab, 46.08, 53.76, 81.92, 53.76, group])
    return pd.DataFrame(rows, columns=["image", "person", *"Lab", *EYES, "group"])


@pytest.fixture(scope="session")
def manifest_of(photos, write_manifest):
    """A manifest of the drawn faces with these numbers, two rows to each person."""
    return lambda numbers: write_manifest(photos.iloc[np.repeat(numbers, 2)])


@pytest.fixture(scope="session")
def manifest(manifest_of):
    return manifest_of(range(20))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def command(cli, manifest, out):
    """`toolkit train`, from `manifest` to `out` unless the options name others."""
    return lambda *options: cli("train", "--data", manifest, "--out", out, *options)
