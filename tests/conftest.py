import os
import shutil
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import pytest
from filelock import FileLock


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str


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
    """Modules marked `mobile` use the real cache, where lanes and toolchains are installed."""
    with pytest.MonkeyPatch.context() as patch:
        if request.node.get_closest_marker("mobile"):
            patch.setenv("TOOLKIT_CACHE", user_cache)
        yield


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One folder for all workers of a test run."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def starter_bundle(shared_folder):
    """The starter with the example shades, for all targets. Shared: copy it before changing it."""
    folder = Path(os.environ.get("TOOLKIT_TEST_BUNDLES") or shared_folder)  # set it to keep them

    def bundle(precision):
        import toolkit

        out = folder / precision
        with FileLock(folder / f"{precision}.lock"):
            if not out.exists():
                shades = Path(str(files("toolkit") / "assets" / "shades.csv"))
                toolkit.export_model(target="all", precision=precision, shades=shades, out=out)
        return out

    return bundle


@pytest.fixture
def bundle_with(tmp_path_factory):
    """Copy a bundle, let `write` change one model file, and record that file's new checksum."""
    from export.bundle import RECORD
    from export.files import checksum, checksums
    from export.records import write_record

    def alter(bundle, target, write):
        folder = shutil.copytree(bundle.folder, tmp_path_factory.mktemp("altered") / "bundle")
        file = bundle.record.files[target]
        write(folder / file.path)
        (folder / RECORD).unlink()
        changed = {target: file.model_copy(update={"sha256": checksum(folder / file.path)})}
        update = {"files": bundle.record.files | changed, "checksums": checksums(folder)}
        write_record(folder / RECORD, bundle.record.model_copy(update=update))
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
