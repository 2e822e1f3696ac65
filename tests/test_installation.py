"""The package as users install it: in an environment of its own, outside the checkout, offline."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile

import numpy as np
import pytest
from torch import nn

import toolkit

pytestmark = pytest.mark.slow

OFFLINE = ("unshare", "--map-root-user", "--net") if sys.platform == "linux" else ()


def run(*command, cwd=None, code=0):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    assert done.returncode == code, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    assert "Traceback" not in done.stderr
    return done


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


def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    yield folder / "bin"
    shutil.rmtree(folder)


def install(programs, source, package, *options):
    pip = programs / "pip"
    run(pip, "uninstall", "--yes", "skintone-toolkit")
    run(pip, "install", *options, "--constraint", source / "constraints.txt", package)
    run(pip, "check")
    version = tomllib.loads((source / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert run(programs / "toolkit", "--version").stdout == f"toolkit {version}\n"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    yield from environment(tmp_path_factory)


@pytest.fixture(scope="module")
def wheel(source, programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", folder, source)
    (file,) = folder.glob("*.whl")
    return file


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_package_exports_checks_and_predicts(
    route, source, wheel, programs, portrait, tmp_path
):
    package = wheel if route == "wheel" else f"git+{source.as_uri()}"
    install(programs, source, package, "--no-compile")
    command = *OFFLINE, programs / "toolkit"

    run(*command, "export", "--target", "all", cwd=tmp_path)
    report = json.loads(run(*command, "check", "bundle", "--json", cwd=tmp_path).stdout)
    files = len([*(tmp_path / "bundle/app/models").iterdir()])
    assert [verdict["status"] for verdict in report["parity"]] == ["passed"] * files and files >= 9
    assert (tmp_path / "bundle/app/ios/Package.swift").exists()
    assert (tmp_path / "bundle/app/android/build.gradle.kts").exists()
    assert (tmp_path / "bundle/app/web/engine/worker.js").exists()
    for name in "LICENSE", "NOTICE":
        assert (tmp_path / "bundle/app" / name).read_bytes() == (source / name).read_bytes()
    for model in (), ("--model", "bundle"):
        answer = run(*command, "predict", portrait, "--json", *model, cwd=tmp_path)
        assert 45 < json.loads(answer.stdout)["lab"][0] < 72


USERS_FILES = {
    "utils.py": "WIDTH = 6\n",
    "models.py": "import torch, utils\ndef head(): return torch.nn.Linear(utils.WIDTH, 3)\n",
    "nets.py": "import export, models\ndef build(): return models.head()\n",
    "export.py": (
        "import models, nets, toolkit, utils\n"
        "def ship(out): toolkit.export_model(target='onnx', precision='float32', out=out)\n"
        "if __name__ == '__main__': ship('as-the-script')\n"
    ),
    "release.py": "import export\nexport.ship('beside-the-script')\n",
}


def test_a_users_files_may_have_the_commonest_names(source, wheel, programs, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        names = {name.partition("/")[0] for name in archive.namelist() if ".dist-info/" not in name}
    assert names == {"toolkit", "toolkit_export"}
    install(programs, source, wheel, "--no-compile")
    for name, text in USERS_FILES.items():
        (tmp_path / name).write_text(text)
    np.savez(tmp_path / "cases.npz", input=np.random.default_rng(0).normal(size=(40, 6)))

    python = *OFFLINE, programs / "python"
    run(*python, "export.py", cwd=tmp_path)
    run(*python, "release.py", cwd=tmp_path)
    options = "--task", "tensors", "--inputs", "cases.npz", "--precision", "float32", "--out", "net"
    run(
        *python,
        "-m",
        "toolkit",
        "export",
        "nets.py:build",
        "--target",
        "all",
        *options,
        cwd=tmp_path,
    )
    for bundle in "as-the-script", "beside-the-script", "net":
        assert toolkit.check(tmp_path / bundle).status == "passed"


@pytest.fixture(scope="module")
def light_programs(tmp_path_factory):
    yield from environment(tmp_path_factory)


@pytest.fixture(scope="module")
def light(light_programs, source):
    """Runs the light install's `toolkit`."""
    on_a_mac = ["--no-compile"] if sys.platform == "darwin" else []  # it has coremltools too
    install(light_programs, source, source / "light", *on_a_mac)
    return lambda *words, **keywords: run(*OFFLINE, light_programs / "toolkit", *words, **keywords)


@pytest.fixture(scope="module")
def stored(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(repository / "tests/fixtures/bundles-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "0.1.0"


def test_the_light_install_is_small(light, light_programs):
    kibibytes = int(run("du", "-sk", light_programs.parent).stdout.split()[0])
    assert kibibytes * 1024 <= 400_000_000
    assert not [*light_programs.parent.glob("lib/*/site-packages/torch*")]


def test_the_light_install_checks_with_every_report(light, starter_bundle, stored, tmp_path):
    bundle, targets = starter_bundle("int8"), ("--target", "tflite", "--target", "onnx")
    reports = "--junit", tmp_path / "junit.xml", "--markdown", tmp_path / "summary.md"
    assert "Passed" in light("check", bundle, *targets, "--max-latency-ms", "1e6", *reports).stdout
    assert "<testcase" in (tmp_path / "junit.xml").read_text("utf-8")
    assert "passed" in (tmp_path / "summary.md").read_text("utf-8").lower()
    baseline = "--baseline", stored / "skin", "--max-slowdown", "1e6"
    light("check", stored / "skin", "--results", stored / "skin-results.json", *baseline)
    light("check", stored / "skin")


@pytest.mark.skipif(sys.platform == "darwin", reason="Core ML itself runs there")
def test_the_light_install_leaves_core_ml_not_run(light, starter_bundle):
    report = json.loads(light("check", starter_bundle("int8"), "--json", code=3).stdout)
    outcomes = {(verdict["target"], verdict["status"]) for verdict in report["parity"]}
    assert outcomes == {("coreml", "not run"), ("tflite", "passed"), ("onnx", "passed")}
    assert any("pip install ." in (each["why_not_run"] or "") for each in report["parity"])

    done = light("bench", starter_bundle("int8"), "--json", "--profile")
    timed = {row["target"] for row in json.loads(done.stdout) if row["median_ms"] > 0}
    assert timed == {"tflite", "onnx"} and "Not run" in done.stderr
    refused = light("bench", starter_bundle("int8"), "--target", "coreml", code=3)
    assert "pip install ." in refused.stderr


def test_the_light_install_checks_and_benches_another_network(light, tmp_path):
    np.savez(cases := tmp_path / "cases.npz", input=np.random.default_rng(0).normal(size=(40, 6)))
    settings = {"task": "tensors", "inputs": cases, "precision": "float16", "out": tmp_path / "net"}
    bundle = toolkit.export_network(nn.Linear(6, 3), target="onnx", **settings).folder
    report = json.loads(light("check", bundle, "--json").stdout)
    assert [each["setting"]["execution"] for each in report["parity"]] == ["native", "emulated"]
    assert "onnx float16" in light("bench", bundle).stdout


def test_the_light_install_predicts_as_the_whole_one(
    light, starter_bundle, stored, repository, shades, cli, tmp_path
):
    photo, picture = repository / "tests/fixtures/p3-profile-turned.heic", tmp_path / "face.png"
    assert light("predict", photo, "--json").stdout == cli("predict", photo, "--json").out
    for bundle in starter_bundle("int8"), stored / "skin":
        for options in ("--shades", shades), ("--one-person",):
            command = "predict", photo, photo, "--model", bundle, *options
            assert light(*command, "--json").stdout == cli(*command, "--json").out
        assert "L*" in light(*command, "--picture", picture).stdout
        picture.unlink()


def test_the_light_install_draws_and_diffs_another_network(light, cli, tmp_path):
    photos, page = (
        toolkit.simulate(tmp_path / "study", people=16, photos=1).parent,
        tmp_path / "a.html",
    )
    settings = {"task": "segmentation", "size": 16, "photos": photos, "precision": "float32"}
    old, new = (
        toolkit.export_network(
            nn.Conv2d(3, 4, 1), target="onnx", out=tmp_path / n, **settings
        ).folder
        for n in ("old", "new")
    )
    command = "predict", next(photos.rglob("*.jpg")), "--model", new, "--json"
    assert light(*command, "--picture", tmp_path / "mask.png").stdout == cli(*command).out
    reports = "--report", page, "--junit", tmp_path / "a.xml", "--markdown", tmp_path / "a.md"
    failed = light("diff", old, new, "--photos", photos, "--max-changed", "0", *reports, code=1)
    assert "answers changed on" in failed.stdout and "<img" in page.read_text("utf-8")


@pytest.mark.parametrize(
    "command",
    [
        "export --target onnx",
        "predict face.jpg --model model.safetensors",
        "demo --out site",
        "simulate --out study",
        "import sheet.csv --photos . --out manifest.csv",
        "train --data manifest.csv --out model.safetensors",
        "evaluate --data manifest.csv",
        "compare --data manifest.csv",
    ],
)
def test_the_light_install_says_what_other_commands_need(command, light, tmp_path):
    (error,) = light(*command.split(), cwd=tmp_path, code=3).stderr.splitlines()
    assert "light install" in error and "`pip install .`" in error
    assert not [*tmp_path.iterdir()]
