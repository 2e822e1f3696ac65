import json
import shutil

import pytest

from toolkit.studies.train import train
from toolkit_export.base.files import checksum


@pytest.fixture(scope="session")
def plain_model(rows, write_manifest, tmp_path_factory):
    """Regression with no uncertainty, from the first ten people."""
    path = tmp_path_factory.mktemp("model") / "plain.safetensors"
    train(write_manifest(rows[:30]), path, method="none", epochs=1)
    return path


@pytest.fixture
def bundle_from(starter_bundle, tmp_path):
    """The starter's bundle, with a record that names another checkpoint as its source."""

    def copy(checkpoint, precision):
        bundle = shutil.copytree(starter_bundle(precision), tmp_path / "bundle")
        record = json.loads((bundle / "bundle.json").read_bytes())
        record["source_sha256"] = checksum(checkpoint)
        (bundle / "bundle.json").write_text(json.dumps(record))
        return bundle

    return copy
