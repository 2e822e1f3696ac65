import os
import shutil
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pytest
import torch
from filelock import FileLock
from PIL import Image

import toolkit
from toolkit.simulator.dataset import simulate
from toolkit.simulator.people import SHADES


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str


def pytest_runtest_setup():
    """Toy networks get the same weights in every run, in fixtures of any scope too."""
    torch.manual_seed(0)


@pytest.fixture
def cli(capfd):
    """Run `toolkit ...` in this process."""
    from toolkit.cli.main import run

    def invoke(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            run([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capfd.readouterr())

    return invoke


@pytest.fixture(scope="session", autouse=True)
def user_cache(tmp_path_factory):
    """Keep tests out of the user's cache, and yield the setting that names the real one."""
    real = os.environ.get("TOOLKIT_CACHE", "")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield real


@pytest.fixture(scope="module", autouse=True)
def installed_lanes(request, user_cache):
    """Modules marked `mobile` or `web` use the real cache, which holds lanes and toolchains."""
    with pytest.MonkeyPatch.context() as patch:
        if any(map(request.node.get_closest_marker, ("mobile", "web"))):
            patch.setenv("TOOLKIT_CACHE", user_cache)
        yield


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One folder for all workers of a test run."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def bundles_folder(shared_folder):
    return Path(os.environ.get("TOOLKIT_TEST_BUNDLES") or shared_folder)  # set it to keep them


@pytest.fixture(scope="session")
def starter_bundle(bundles_folder):
    """The starter with the example shades, for all targets. Shared: copy it before changing it."""

    def bundle(precision):
        out = bundles_folder / precision
        with FileLock(f"{out}.lock"):
            if not out.exists():
                shades = Path(str(files("toolkit") / "assets" / "shades.csv"))
                toolkit.export_model(target="all", precision=precision, shades=shades, out=out)
        return out

    return bundle


@pytest.fixture(scope="session")
def marks_for(bundles_folder):
    """Networks that find coloured squares, with their packages. Shared, as the starter's is."""
    from tests.apps.marks import bundle_in

    def bundle(*targets):
        out = bundles_folder / "-".join(["marks", *targets])
        with FileLock(f"{out}.lock"):
            return bundle_in(out, targets)

    return bundle


@pytest.fixture
def bundle_with(tmp_path_factory):
    """Copy a bundle, let `write` change one model file, and record that file's new checksum."""
    from toolkit_export.base.files import checksum, checksums
    from toolkit_export.base.records import write_record
    from toolkit_export.bundle.record import RECORD

    def alter(bundle, target, write, name=None):
        folder = shutil.copytree(bundle.folder, tmp_path_factory.mktemp("altered") / "bundle")
        record = bundle.record.model_copy(deep=True)
        files = next(m for m in record.models if name in (None, m.contract.name)).files
        path = folder / files[target].path
        write(path)
        (folder / RECORD).unlink()
        files[target] = files[target].model_copy(update={"sha256": checksum(path)})
        write_record(folder / RECORD, record.model_copy(update={"checksums": checksums(folder)}))
        return folder

    return alter


@pytest.fixture(scope="session")
def portrait():
    """The public-domain portrait of Grace Hopper that matplotlib ships."""
    from matplotlib.cbook import get_sample_data

    return Path(get_sample_data("grace_hopper.jpg", asfileobj=False))


@pytest.fixture(scope="session")
def repository(pytestconfig):
    return pytestconfig.rootpath


@pytest.fixture(scope="session")
def model():
    return toolkit.load()


@pytest.fixture(scope="session")
def clean(portrait):
    """The face of the sample portrait, small enough to keep the tests quick."""
    return Image.open(portrait).crop((100, 40, 420, 400))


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
