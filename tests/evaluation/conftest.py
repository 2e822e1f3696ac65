import pandas as pd
import pytest

from toolkit.data.simulator.dataset import simulate
from toolkit.data.simulator.people import SHADES
from toolkit.training.train import train


@pytest.fixture(scope="session")
def shades():
    return SHADES


@pytest.fixture(scope="session")
def rows(tmp_path_factory):
    """Three simulated photos each of 30 people, under names that the starter has not seen."""
    manifest = simulate(tmp_path_factory.mktemp("evaluation") / "photos", people=30, photos=3)
    table = pd.read_csv(manifest)
    table["image"] = [str(manifest.parent / image) for image in table["image"]]
    return table.assign(person=[f"volunteer-{row // 3:02}" for row in table.index])


@pytest.fixture(scope="session")
def write_manifest(tmp_path_factory):
    def write(table):
        path = tmp_path_factory.mktemp("manifest") / "manifest.csv"
        table.to_csv(path, index=False)
        return path

    return write


@pytest.fixture(scope="session")
def manifest(rows, write_manifest):
    return write_manifest(rows)


@pytest.fixture(scope="session")
def plain_model(rows, write_manifest, tmp_path_factory):
    """Regression with no uncertainty, from the first ten people."""
    path = tmp_path_factory.mktemp("model") / "plain.safetensors"
    train(write_manifest(rows[:30]), path, method="none", epochs=1)
    return path
