"""Commands on a real disk that is full or read-only: a small one, mounted for that command."""

import os
import subprocess
import sys

import pytest

import toolkit

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="mounts a disk")]

MOUNTS = {
    "full": 'mount -t tmpfs -o size=4k none "$0" && echo > "$0/ballast"',
    "small": 'mount -t tmpfs -o size=96k none "$0"',  # fills half way through
    "read-only": 'mount -t tmpfs -o ro none "$0"',
}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return toolkit.simulate(tmp_path_factory.mktemp("simulated") / "set", people=40, photos=1)


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "disk").mkdir()
    return tmp_path / "disk"


def fails_on(kind, disk, arguments, **variables):
    mounted = "unshare", "--map-root-user", "--mount", "sh", "-c", f'{MOUNTS[kind]} && exec "$@"'
    command = *mounted, disk, sys.executable, "-m", "toolkit", *arguments
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    problem = "read-only" if kind == "read-only" else "full"
    assert f"the disk at {disk} is {problem}" in done.stderr, done.stderr
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("kind", "command"),
    [
        ("small", "export --target onnx --precision float32 --out {disk}/bundle"),
        ("small", "simulate --people 20 --out {disk}/set"),
        ("read-only", "simulate --people 2 --out {disk}/set"),
        ("full", "predict {portrait} --picture {disk}/picture.png"),
        ("full", "check {bundle} --target onnx --cases 2 --junit {disk}/junit.xml"),
        ("full", "evaluate --data {manifest} --report {disk}/report.html"),
        ("small", "train --data {manifest} --epochs 1 --out {disk}/model.safetensors"),
        ("full", "train --data {manifest} --epochs 1 --out {disk}/model.safetensors"),
    ],
)
def test_the_disk_of_the_result_is_named(kind, command, disk, manifest, portrait, starter_bundle):
    bundle = starter_bundle("int8") if "{bundle}" in command else None
    names = {"disk": disk, "manifest": manifest, "portrait": portrait, "bundle": bundle}
    fails_on(kind, disk, [word.format(**names) for word in command.split()])


@pytest.mark.parametrize("kind", ["full", "read-only"])
def test_export_finds_out_before_it_converts(kind, disk):
    messages = fails_on(kind, disk, ["export", "--target", "onnx", "--out", disk / "bundle"])
    assert "Converting" not in messages


@pytest.mark.parametrize("target", ["coreml", "tflite", "onnx"])
def test_a_converter_that_fills_the_temporary_disk_is_not_blamed(target, disk, tmp_path):
    arguments = "export", "--target", target, "--precision", "float32", "--out", tmp_path / "bundle"
    fails_on("small", disk, arguments, TMPDIR=str(disk))


def test_results_that_cannot_be_written_are_an_error(portrait, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    command = "sh", "-c", '"$@" > /dev/full', "sh", sys.executable, "-m", "toolkit"
    done = subprocess.run([*command, "predict", portrait], capture_output=True, text=True)
    assert done.stderr.endswith("Cannot write to standard output: No space left on device.\n")
    assert done.returncode == 2
