import pytest

from toolkit.studies.train import train


@pytest.fixture(scope="session")
def plain_model(rows, write_manifest, tmp_path_factory):
    """Regression with no uncertainty, from the first ten people."""
    path = tmp_path_factory.mktemp("model") / "plain.safetensors"
    train(write_manifest(rows[:30]), path, method="none", epochs=1)
    return path
