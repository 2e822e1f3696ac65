import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import toolkit
from toolkit_export.formats import TARGETS


def test_json_holds_every_output_and_a_bad_photo_does_not_stop_the_batch(portrait, cli, tmp_path):
    outcome = cli("predict", tmp_path / "gone.jpg", portrait, "--json")
    bad, good = map(json.loads, outcome.out.splitlines())
    assert outcome.code == 2 and "is unmeasured" in outcome.err
    assert list(bad) == ["image", "error"]
    assert {"image", *toolkit.load().contract.output_names} <= set(good)
    assert np.shape(good["bar_lab"]) == (11, 3) and 45 < good["lab"][0] < 72
    np.testing.assert_allclose(good["eyes"], [[222, 190], [305, 187]], atol=9)


def test_json_names_the_reason_for_a_refusal(cli, tmp_path):
    Image.new("RGB", (320, 240), (200, 150, 120)).save(tmp_path / "wall.png")
    assert json.loads(cli("predict", tmp_path / "wall.png", "--json").out)["reason"] == "no_face"


@pytest.mark.parametrize("target", TARGETS)
def test_a_bundle_predicts_what_its_checkpoint_does(target, model, portrait, starter_bundle):
    prediction = toolkit.load(starter_bundle("int8"), target=target).predict(portrait)
    assert np.linalg.norm(prediction.lab - model.predict(portrait).lab) < 0.5
    scores = [match.score for match in sorted(prediction.ranking().matches, key=lambda m: m.index)]
    np.testing.assert_allclose(prediction.shade_score, scores, rtol=1e-3)


@pytest.mark.parametrize("target", ["tflite", "onnx"])
def test_predicting_with_a_bundle_imports_no_torch(target, portrait, starter_bundle):
    arguments = "predict", portrait, "--model", starter_bundle("int8"), "--target", target
    assert "torch" not in imported(*arguments)


def test_nor_does_the_starter(portrait, shades):
    assert not {"torch", "pandas"} & imported("predict", portrait, "--shades", shades)


def test_nor_does_predicting_with_a_bundle_that_has_no_side_model(portrait, repository, tmp_path):
    shutil.unpack_archive(repository / "tests/fixtures/bundles-1.tar.xz", tmp_path, filter="data")
    assert "torch" not in imported("predict", portrait, "--model", tmp_path / "0.1.0/skin")


def test_help_imports_no_heavy_library():
    assert not {"numpy", "torch", "pydantic", "pandas"} & imported("--help")


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "toolkit", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in modules
    return modules


def test_the_largest_of_several_faces_is_used_and_the_output_says_so(clean, model, cli, tmp_path):
    both = Image.new("RGB", (560, 360))
    both.paste(clean.resize((213, 240)).point(lambda level: level // 2), (0, 60))
    both.paste(clean, (240, 0))
    both.save(tmp_path / "two.png")
    assert model.predict(tmp_path / "two.png").crop.face.left_eye[0] > 240
    assert "2 faces found; the largest is used" in cli("predict", tmp_path / "two.png").out


def test_the_picture_shows_the_colour_and_never_replaces_a_photo(model, portrait, cli, tmp_path):
    for _ in range(2):
        assert cli("predict", portrait, "--picture", tmp_path / "out.png").code == 0
    swatch = Image.open(tmp_path / "out.png").getpixel((320, 110))
    assert f"#{bytes(swatch).hex()}" == model.predict(portrait).hex
    (tmp_path / "mine.jpg").write_bytes(portrait.read_bytes())
    assert cli("predict", portrait, "--picture", tmp_path / "mine.jpg").code == 2
    assert (tmp_path / "mine.jpg").read_bytes() == portrait.read_bytes()


def test_a_model_file_stands_for_its_bundle_but_not_outside_it(
    portrait, starter_bundle, cli, tmp_path
):
    bundle = starter_bundle("int8")
    file, predict = bundle / "app/models/SkinTone.onnx", ("predict", portrait, "--json", "--model")
    outcome = cli(*predict, file)
    assert (outcome.code, outcome.out) == (0, cli(*predict, bundle, "--target", "onnx").out)
    outcome = cli(*predict, shutil.copy(file, tmp_path))
    assert outcome.code == 2 and "the folder that holds bundle.json" in outcome.err


def test_a_face_model_that_is_not_yunet_is_named(portrait, cli):
    outcome = cli("predict", portrait, "--face-model", portrait)
    assert outcome.code == 2 and "cannot be read as a YuNet model" in outcome.err
