"""`app/` stands alone, and may be edited."""

import re
import shutil

import pytest

import toolkit
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import checksums
from toolkit_export.bundle.folder import open_bundle

EDITABLE = "app/ios/Package.swift", "app/android/build.gradle.kts", "app/README.md"


@pytest.fixture
def copy(starter_bundle, tmp_path):
    return shutil.copytree(starter_bundle("int8"), tmp_path / "my bündle")


def append(path):
    path.write_bytes(path.read_bytes() + b"// mine\n")


def test_it_has_the_licence_the_notice_and_the_manuals_lines(copy, repository):
    assert (copy / "app/LICENSE").read_bytes() == (repository / "LICENSE").read_bytes()
    assert "International\nSkin Spectra Archive" in (copy / "app/NOTICE").read_text("utf-8")
    readme = (copy / "app/README.md").read_text("utf-8")
    manual = (repository / "docs/apps.md").read_text("utf-8")
    examples = re.findall(r"```(?:kotlin|swift)\n(.*?)```", readme, re.S)
    assert [len(example.splitlines()) for example in examples] == [5, 5]
    assert all(line in manual for example in examples for line in example.splitlines())


def test_a_shipped_copy_predicts_and_says_why_it_cannot_be_checked(copy, portrait, cli):
    whole = cli("predict", portrait, "--model", copy, "--json")
    for part in "verify", "app/ios":
        shutil.rmtree(copy / part)
    assert whole.code == 0 and cli("predict", portrait, "--model", copy, "--json") == whole
    for command in "check", "bench":
        outcome = cli(command, copy, "--target", "onnx")
        assert outcome.code == 2 and "has no verify folder" in outcome.err


@pytest.mark.parametrize("name", EDITABLE)
def test_edited_code_is_no_damage_and_no_export_replaces_it(name, copy, cli):
    append(copy / name)
    assert cli("check", copy, "--target", "onnx", "--cases", 2).code == 0
    before = checksums(copy)
    outcome = cli("export", "--target", "all", "--out", copy)
    assert outcome.code == 2 and f"{copy / name} was edited" in outcome.err
    assert "Converting" not in outcome.err and checksums(copy) == before


def test_an_edit_during_an_export_is_kept_and_a_file_moved_away_returns(tmp_path, monkeypatch):
    options = {"target": "onnx", "precision": "float32", "out": tmp_path / "bundle"}
    monkeypatch.setattr("toolkit.shipping.exporting.REFERENCE_FACES", 2)
    monkeypatch.setattr("toolkit.shipping.exporting.CALIBRATION_FACES", 2)
    readme = toolkit.export_model(**options).folder / "app/README.md"
    with monkeypatch.context() as patch:
        patch.setattr("toolkit.shipping.exporting.write_card", lambda *_: append(readme))
        with pytest.raises(InputError, match=r"README\.md was edited"):
            toolkit.export_model(**options)
    assert readme.read_text("utf-8").endswith("// mine\n")
    readme.unlink()
    toolkit.export_model(**options)
    assert readme.exists()


@pytest.mark.parametrize("change", [append, lambda path: path.unlink()], ids=["changed", "deleted"])
@pytest.mark.parametrize(
    "name",
    [
        "app/models/SkinTone.tflite",
        "app/android/src/main/assets/SkinTone.tflite",
        "app/ios/Sources/SkinToneKit/Model/SkinTone.mlpackage/Manifest.json",
        "verify/inputs.npy",
        "verify/expected.npz",
    ],
)
def test_a_change_to_a_model_file_or_a_reference_case_is_damage(name, change, copy):
    change(copy / name)
    with pytest.raises(InputError, match=f"is damaged: {re.escape(name)}"):
        open_bundle(copy)
