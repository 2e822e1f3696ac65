"""`toolkit export` and `toolkit check` on the skin model."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import toolkit
from toolkit.assets import STARTER
from toolkit.network.checkpoint import load_checkpoint
from toolkit.shipping.card import write_card
from toolkit.shipping.starter import starter_record
from toolkit.simulator.faces import drawn_faces
from toolkit_export.base.files import checksum
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.contract import PRECISIONS
from toolkit_export.formats import TARGETS
from toolkit_export.quantize.conversion import converter

OUTPUTS = {
    "lab": (1, 3),
    "srgb": (1, 3),
    "covariance": (1, 3, 3),
    "log_det": (1, 1),
    "det": (1, 1),
    "axis": (1, 3),
    "bar_lab": (1, 11, 3),
    "bar_srgb": (1, 11, 3),
    "uncertain": (1, 1),
    "band_probability": (1, 6),
    "confidence": (1, 1),
}


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """A team's own photos and the model that they fine-tuned on them."""
    folder = tmp_path_factory.mktemp("confidential-study")
    manifest = toolkit.simulate(folder / "photos", people=72, photos=1, seed=5)
    manifest.write_text(manifest.read_text("utf-8").replace(",issa-", ",patient-"), "utf-8")
    model = folder / "model.safetensors"
    gently = {"epochs": 1, "learning_rate": 1e-5, "cross_validate": False}
    toolkit.train(manifest, model, init="starter", confidence=True, **gently)
    return manifest, model


@pytest.fixture(scope="module")
def private_bundle(private):
    manifest, model = private
    return toolkit.export_model(model, target="all", data=manifest, out=model.parent / "bundle")


@pytest.mark.parametrize("precision", PRECISIONS)
def test_every_file_passes_and_says_where_it_ran(precision, starter_bundle, cli):
    outcome = cli("check", starter_bundle(precision), "--json", "--cases", 32)
    assert outcome.code == 0
    ran = {(v["target"], v["setting"]["execution"]) for v in json.loads(outcome.out)["parity"]}
    core_ml = "native" if sys.platform == "darwin" else "interpreted"
    rounded = {("onnx", "emulated")} if precision == "float16" else set()
    assert ran == {("coreml", core_ml), ("tflite", "native"), ("onnx", "native"), *rounded}


@pytest.mark.parametrize("target", TARGETS)
def test_the_saved_file_has_the_contracts_names_shapes_and_metadata(target, private_bundle):
    saved = converter(target).inspect(private_bundle.model_path(target))
    assert {name: port.shape for name, port in saved.inputs.items()} == {"image": (1, 128, 128, 3)}
    assert {name: port.shape for name, port in saved.outputs.items()} == OUTPUTS
    assert {port.dtype for port in saved.outputs.values()} == {"float32"}
    assert saved.metadata["model_id"] == private_bundle.record.model_id
    assert "D65" in json.loads(saved.metadata["contract"])["metadata"]["colour_space"]


def test_core_ml_alone_is_quiet_small_and_checked(tmp_path):
    command = [sys.executable, "-m", "toolkit", "export", "--target", "coreml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stderr.splitlines() == [
        "Using the starter model, whose accuracy on real photos is unmeasured.",
        "Loading the converters...",
        "Capturing the graph of SkinTone...",
        "Capturing the graph of FaceFinder...",
        "Capturing the graph of SkinReference...",
        "Capturing the graph of PhotoQuality...",
        "Converting and checking SkinTone coreml int8...",
        "Converting and checking FaceFinder coreml int8...",
        "Converting and checking SkinReference coreml float32...",
        "Converting and checking PhotoQuality coreml float32...",
    ]
    assert len(done.stdout.splitlines()) <= 9 and "passed" in done.stdout
    (file,) = open_bundle(tmp_path / "bundle").record.files.values()
    assert "weights are int8; float32 layers: " in file.notes[0]
    assert (file.precision, file.requires) == ("int8", "iOS 16")
    assert file.size <= 200_000


def test_the_swift_package_needs_the_ios_that_its_model_needs(tmp_path, cli):
    assert cli("export", "--target", "coreml", "--ios", 18, "--out", tmp_path / "b").code == 0
    file = open_bundle(tmp_path / "b").record.files["coreml"]
    assert (file.precision, file.requires) == ("int8", "iOS 18")
    assert '[.iOS("18.0"), .macOS("15.0")]' in (tmp_path / "b/app/ios/Package.swift").read_text()

    record = tmp_path / "b/bundle.json"
    record.write_bytes(record.read_bytes().replace(b"iOS 18", b"iOS eighteen"))
    outcome = cli("export", "--target", "onnx", "--precision", "float32", "--out", tmp_path / "b")
    assert outcome.code == 2 and "iOS eighteen" in outcome.err


def test_the_starters_tflite_is_small_and_close_to_pytorch(starter_bundle):
    file = open_bundle(starter_bundle("int8")).record.files["tflite"]
    assert file.size <= 200_000
    assert file.parity[0].findings[0].value <= 0.12


def test_without_photos_another_model_goes_no_lower_than_float16(private, tmp_path, cli):
    arguments = "export", private[1], "--target", "onnx", "--out", tmp_path / "bundle"
    refused = cli(*arguments, "--precision", "int8")
    assert refused.code == 2 and "--data" in refused.err
    assert "Not trying int8" in cli(*arguments).err
    assert open_bundle(tmp_path / "bundle").record.files["onnx"].precision == "float16"


def test_photos_judge_the_export_too(private_bundle):
    for file in private_bundle.record.files.values():
        judged = {verdict.judged_on: verdict.cases for verdict in file.parity}
        assert judged.pop("reference cases") == 256 and list(judged.values()) == [36]


def test_the_card_does_not_call_training_photos_held_out(private, private_bundle, tmp_path):
    manifest, model = private
    renamed = manifest.with_name("renamed.csv")
    renamed.write_text(manifest.read_text("utf-8").replace(",patient-", ",guest-"), "utf-8")
    options = {"target": "onnx", "precision": "float32", "out": tmp_path / "bundle"}
    for bundle in (private_bundle, toolkit.export_model(model, data=renamed, **options)):
        card = (bundle.folder / "MODEL_CARD.md").read_text("utf-8")
        assert "held-out photos" not in card
        assert int(re.search(r"36 photos \((\d+) of people whom the model has seen", card)[1]) >= 25


def test_a_bundle_reveals_no_photo_person_or_path(private_bundle, starter_bundle, repository):
    secrets = [b"patient-", b"confidential-study", b"site-packages", bytes(repository)]
    for file in filter(Path.is_file, private_bundle.folder.rglob("*")):
        assert [secret for secret in secrets if secret in file.read_bytes()] == [], file
    drawn = open_bundle(starter_bundle("int8")).inputs()["image"]
    np.testing.assert_array_equal(private_bundle.inputs()["image"], drawn)
    np.testing.assert_array_equal(drawn[:4], drawn_faces(4, 7001)[0])


def test_check_with_photos_needs_the_bundles_own_checkpoint(private, private_bundle, cli):
    manifest, model = private
    arguments = "check", private_bundle.folder, "--data", manifest, "--target", "tflite"
    refused = cli(*arguments)
    assert refused.code == 2 and private_bundle.record.source_sha256 in refused.err
    verdict, *_ = json.loads(cli(*arguments, "--model", model, "--json").out)["parity"]
    assert (verdict["status"], verdict["cases"]) == ("passed", 72)
    assert re.fullmatch(r"row \d+", verdict["findings"][0]["worst_case"])
    assert any("90% coverage" in finding["measure"] for finding in verdict["findings"])


def test_a_method_without_an_axis_says_so(private, tmp_path, cli):
    toolkit.train(private[0], tmp_path / "model", method="isotropic", epochs=1)
    outcome = cli("export", tmp_path / "model", "--target", "onnx", "--out", tmp_path / "bundle")
    assert outcome.code == 2 and "cannot fill the contract" in outcome.err
    assert not (tmp_path / "bundle").exists()


def test_a_groups_name_stays_text_in_the_model_card(starter_bundle, tmp_path):
    from markdown_it import MarkdownIt

    name, starter = "<b>x</b> | [y](http://z) *w*", load_checkpoint()
    data = starter.info.data.model_copy(update={"people_per_group": {name: 9}})
    write_card(tmp_path, open_bundle(starter_bundle("int8")).record, starter.with_info(data=data))
    page = MarkdownIt().enable("table").render((tmp_path / "MODEL_CARD.md").read_text("utf-8"))
    assert "<td>&lt;b&gt;x&lt;/b&gt; | [y](http://z) *w*</td>" in page


def test_web_colours_keep_their_warning_in_the_bundle(starter_bundle, portrait, tmp_path, cli):
    (tmp_path / "shades.csv").write_text("name,hex\nSand,#d9b38c\nCocoa,#6b4630\n")
    options = "--target", "tflite", "--precision", "float32", "--out", tmp_path / "b"
    shades = "--shades", tmp_path / "shades.csv", "--allow-web-colours"
    assert cli("export", *options, *shades).code == 0
    for folder, warns in (tmp_path / "b", True), (starter_bundle("int8"), False):
        outcome = cli("predict", portrait, "--model", folder, "--json")
        assert ("not on an instrument's scale" in outcome.err) == warns
        assert json.loads(outcome.out).get("web_colours", False) == warns
        assert ("shades are web colours" in (folder / "MODEL_CARD.md").read_text("utf-8")) == warns
        kotlin = next(folder.rglob("Bundled.kt")).read_text("utf-8")
        assert f"WEB_COLOURS = {json.dumps(warns)}" in kotlin


def test_a_fixed_bar_is_exported_checked_and_kept_by_sessions(cli, portrait, tmp_path):
    options = "--target", "onnx", "--precision", "float32", "--out", tmp_path / "bundle"
    refused = cli("export", *options, "--bar-length", 0)
    assert (refused.code, "from 1 to 50" in refused.err) == (2, True)
    assert cli("export", *options, "--bar-length", 5).code == 0
    model = toolkit.load(tmp_path / "bundle")
    for answer in model.predict(portrait), toolkit.Session(model).add(portrait):
        papers = answer.lab + np.linspace(-2.5, 2.5, 11)[:, None] * answer.axis
        np.testing.assert_allclose(answer.bar_lab, papers, atol=1e-3)
    assert "fixed, ΔE 5 long" in (tmp_path / "bundle" / "MODEL_CARD.md").read_text("utf-8")


def test_the_starters_card_opens_with_its_own_figures_under_real_light(starter_bundle):
    record = starter_record(checksum(STARTER))
    assert record is not None, "measure the new starter with recipes.starter_record"
    assert starter_record("0" * 64) is None
    card = (starter_bundle("int8") / "MODEL_CARD.md").read_text("utf-8")
    repeat = f"{record.real_lights.overall.repeat.value:.2f}"
    assert card.index(repeat) < card.index("## Data") < card.index("## Held-out results")
    assert [*record.agreement] == ["MUCT", "CFP", "London"]
    for agreement in record.agreement.values():
        parts = agreement.overall, *agreement.groups.values()
        assert all(f"{part.agreement_l:z.2f}" in card for part in parts)
