"""The package as users install it: in an environment of its own, outside the checkout, offline."""

import json
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

OFFLINE = ("unshare", "--map-root-user", "--net") if sys.platform == "linux" else ()


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


@pytest.fixture(scope="module")
def source(repository, tmp_path_factory):
    """A repository of the working tree, with only what git would keep."""
    ignore = shutil.ignore_patterns(".git", ".venv", "build", ".*_cache")
    folder = shutil.copytree(repository, tmp_path_factory.mktemp("source") / "src", ignore=ignore)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    run("git", *identity, "commit", "--message", "Everything", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    yield folder / "bin"
    shutil.rmtree(folder)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_package_exports_checks_and_predicts(
    route, source, programs, portrait, tmp_path
):
    pip, toolkit = programs / "pip", (*OFFLINE, programs / "toolkit")
    package = f"git+{source.as_uri()}"
    if route == "wheel":
        run(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
        (package,) = tmp_path.glob("*.whl")
    run(pip, "uninstall", "--yes", "skintone-toolkit")
    run(pip, "install", "--no-compile", "--constraint", source / "constraints.txt", package)
    run(pip, "check")

    run(*toolkit, "export", "--target", "all", cwd=tmp_path)
    assert "Passed: 9 passed" in run(*toolkit, "check", "bundle", cwd=tmp_path)
    assert (tmp_path / "bundle/app/ios/Package.swift").exists()
    assert (tmp_path / "bundle/app/android/build.gradle.kts").exists()
    assert (tmp_path / "bundle/app/web/engine/worker.js").exists()
    for name in "LICENSE", "NOTICE":
        assert (tmp_path / "bundle/app" / name).read_bytes() == (source / name).read_bytes()
    for model in (), ("--model", "bundle"):
        answer = json.loads(run(*toolkit, "predict", portrait, "--json", *model, cwd=tmp_path))
        assert 45 < answer["lab"][0] < 72
