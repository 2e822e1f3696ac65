import base64
import shutil
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import toolkit
import toolkit_export as export
from tests.export.conftest import Toys
from tests.photos.test_formats import encoded
from toolkit_export.bindings.generate import write_app
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.run.lanes.browser import OFFLINE_FLAGS, find_chromium
from toolkit_export.run.web.server import Site, serving

expect.set_options(timeout=60_000)


def png(pixels):
    return encoded(Image.fromarray(np.asarray(pixels)), "PNG", compress_level=1)


def text(content):
    """Bytes on their way into a page."""
    return base64.b64encode(content).decode()


@pytest.fixture(scope="module")
def bundle(starter_bundle):
    return open_bundle(starter_bundle("int8"))


@pytest.fixture(scope="module")
def model(bundle):
    return toolkit.load(bundle.folder)


@pytest.fixture(scope="session")
def toys(tmp_path_factory):
    """Two models that know nothing of skin, with several inputs and integer outputs."""
    options = export.Options(targets=["tflite"], precision="float32", finish=write_app)
    out = tmp_path_factory.mktemp("toys") / "bundle"
    return export.export_models([Toys().toy(), Toys().pair()], out, options)


@pytest.fixture(scope="module")
def launch():
    """Start Chromium with some more flags."""
    assert find_chromium(), "Install Chromium, or give its path in TOOLKIT_BROWSER."
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(
            executable_path=find_chromium(), args=[*OFFLINE_FLAGS, *flags]
        )


@pytest.fixture(scope="module")
def chromium(launch):
    with launch() as browser:
        yield browser


@pytest.fixture(scope="module")
def serve():
    """Serve files by path until the module ends, and give their URL."""
    with ExitStack() as servers:
        yield lambda files: servers.enter_context(serving(Site(files)))


@pytest.fixture(scope="module")
def node(repository):
    """Run npm, or a tool from package.json, and give what it printed."""

    def run(name, *arguments, cwd, code=0):
        program = shutil.which(name, path=repository / "node_modules/.bin") or name
        done = subprocess.run([program, *arguments], cwd=cwd, capture_output=True, text=True)
        assert bool(done.returncode) == bool(code), f"{name}:\n{done.stdout}\n{done.stderr}"
        return done.stdout

    return run
