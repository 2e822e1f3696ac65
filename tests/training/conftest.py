import csv
from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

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
    return drawn_faces(80, seed=1)


@pytest.fixture(scope="session")
def examples(in_memory, drawn):
    """Training and calibration examples."""
    pictures, lab = drawn
    return in_memory(pictures[:40], lab[:40], "a"), in_memory(pictures[40:], lab[40:], "b")


@pytest.fixture(scope="session")
def write_manifest(tmp_path_factory, drawn):
    """A manifest of the drawn faces with these numbers, two rows to each person."""
    folder = tmp_path_factory.mktemp("private-photos")
    pictures, lab = drawn
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / f"selfie-{number}.png", compress_level=0)

    def write(numbers):
        path = folder / f"manifest-{numbers.start}-{numbers.stop}.csv"
        eyes = ["left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y"]
        with path.open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["image", "person", "L", "a", "b", *eyes, "group"])
            for n in numbers:
                group = "Ada's twin" if n == 0 else "panel"
                row = [f"selfie-{n}.png", f"volunteer-{n}", *lab[n], 46.08, 53.76, 81.92, 53.76]
                rows.writerows([[*row, group]] * 2)
        return path

    return write


@pytest.fixture(scope="session")
def manifest(write_manifest):
    return write_manifest(range(20))
