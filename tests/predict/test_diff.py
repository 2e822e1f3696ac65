"""`toolkit diff`."""

import json
import shutil
import tarfile
import tracemalloc
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from torch import nn

import toolkit
import toolkit_export as export
from toolkit.changes.answers import Pair
from toolkit.changes.contracts import breaking_changes, other_changes
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.check import latency


@pytest.fixture(autouse=True)
def quick_timing(monkeypatch):
    monkeypatch.setattr(latency, "_ROUNDS", 2)
    monkeypatch.setattr(latency, "_SECONDS_PER_ROUND", 0)


@pytest.fixture(scope="module")
def reversed_(make_bundle, models):
    """Every model with red and blue swapped."""
    return make_bundle({name: its | {"order": (2, 1, 0)} for name, its in models.items()})


@pytest.fixture(scope="module")
def reworked(make_bundle):
    return make_bundle(
        {
            "Classification": {
                "task": "classification",
                "labels": ["blue", "<b>green</b> @all", "red"],
            },
            "Embedding": {"task": "embedding", "mean": (0.5, 0.5, 0.5)},
            "Segmentation": {"task": "segmentation", "size": (96, 96)},
            "Added": {"task": "tensors"},
        }
    )


def by_name(result):
    return {model.name: model for model in result.models}


def test_reversed_classes_show_in_every_task(every_task, reversed_, scenes):
    result = toolkit.diff(every_task, reversed_, photos=scenes, max_changed=0.5)
    assert {model.status for model in result.models} == {"failed"} and result.exit_code == 1
    found = by_name(result)
    assert {found[n].share for n in ("Segmentation", "Detection", "Keypoints", "Image")} == {1}
    unchanged = {f"{index:02}.png" for index in range(1, 18, 3)}  # mostly green
    for name in "Classification", "Embedding":
        assert {*found[name].changed} == {path.name for path in scenes.iterdir()} - unchanged
    assert all(model.latency.new_ms > 0 and not model.faults for model in result.models)
    for limit, code in (0.67, 0), (0.66, 1):
        chosen = {"photos": scenes, "names": "Classification", "max_changed": limit}
        assert toolkit.diff(every_task, reversed_, **chosen).exit_code == code


def test_int8_changes_no_answer(every_task, make_bundle, models, scenes):
    names = "Classification", "Embedding", "Segmentation", "Image"
    int8 = make_bundle({name: models[name] for name in names}, "int8")
    result = toolkit.diff(every_task, int8, photos=scenes, names=names, max_changed=0)
    assert result.conclusion == "Passed: no answer changed."
    assert all("onnx: float32 → int8" in model.notes for model in result.models)


def test_labels_normalisation_shapes_and_models_show(every_task, reworked, scenes):
    result = toolkit.diff(every_task, reworked, photos=scenes)
    found = by_name(result)
    assert (found["Classification"].notes, found["Classification"].share) == (
        ["labels: reordered"],
        2 / 3,
    )
    assert found["Embedding"].notes == ["mean: [0.0, 0.0, 0.0] → [0.5, 0.5, 0.5]"]
    assert found["Embedding"].share == 1
    assert (
        "the output class_mask was int32 of 32x32, and is int32 of 96x96"
        in found["Segmentation"].faults
    )
    assert found["Segmentation"].compared == 18 and found["Segmentation"].share < 0.2
    assert (found["Tensors"].status, found["Added"].status) == ("failed", "not run")
    assert result.exit_code == 1
    ungated = toolkit.diff(every_task, reworked, photos=scenes, names=["Embedding", "Added"])
    assert ungated.exit_code == 0
    assert (
        ungated.conclusion
        == "Changed: answers changed on 100% of the photos for Embedding; the bundle gains Added."
    )


def test_an_intended_break_is_accepted_for_its_own_model_only(
    every_task, reworked, make_bundle, scenes, cli, tmp_path
):
    def outcome(new, names, *more):
        chosen = [part for name in names for part in ("--name", name)]
        return cli("diff", every_task, new, "--photos", scenes, *chosen, *more)

    both, junit = ["Segmentation", "Tensors"], tmp_path / "a.xml"
    one = "--accept-break", "Segmentation"
    assert outcome(reworked, both, *one).code == 1
    accepted = outcome(reworked, both, *one, "--accept-break", "Tensors", "--junit", junit)
    assert accepted.code == 0
    assert "as intended: the model is gone or renamed" in accepted.out
    counts = ElementTree.parse(junit).getroot().attrib
    assert [counts[kind] for kind in ("failures", "errors", "skipped")] == ["0", "0", "1"]
    mistyped = outcome(reworked, both, "--accept-break", "Parser")
    assert mistyped.code == 2 and "Neither bundle holds Parser" in mistyped.err

    reversed_too = {"task": "segmentation", "size": (16, 16), "order": (2, 1, 0)}
    other = make_bundle({"Embedding": {"task": "classification"}, "Segmentation": reversed_too})
    assert outcome(other, ["Segmentation"], *one, "--max-changed", 0.5).code == 1
    codes = [outcome(other, ["Embedding"], *more).code for more in ([], [one[0], "Embedding"])]
    assert codes == [1, 0]
    (tmp_path / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    unread = {"photos": tmp_path, "names": "Segmentation", "accept_break": "Segmentation"}
    assert toolkit.diff(every_task, reworked, **unread).status == "not run"


def test_renaming_the_packages_fails(every_task, scenes):
    old = open_bundle(every_task)
    new = replace(old, record=old.record.model_copy(update={"name": "Shop"}))
    (model,) = toolkit.diff(old, new, photos=scenes, names="Tensors").models
    assert model.status == "failed" and "after Shop" in model.faults[0]


def test_what_breaks_an_apps_code(starter_bundle):
    old = open_bundle(starter_bundle("int8")).record
    first, *rest = old.contract.outputs

    def edited(**fields):
        return old.model_copy(update={"contract": old.contract.model_copy(update=fields)})

    more = edited(outputs=(first, *rest, export.Tensor(name="more", shape=(1,))))
    assert not [*breaking_changes(old, more)]
    assert [*other_changes(old, more)] == ["the output more is new"]
    few, many, one = (
        edited(outputs=(first, export.Tensor(name="shade_score", shape=(n,)))) for n in (5, 9, 1)
    )
    assert not [*breaking_changes(few, many)] and [*breaking_changes(few, one)]
    for new, words in [
        (edited(name="Other"), "now called Other"),
        (edited(outputs=rest), "lab is gone"),
        (edited(outputs=(first.model_copy(update={"dtype": "int32"}), *rest)), "and is int32"),
        (edited(inputs=(*old.contract.inputs, export.Features(name="x", shape=(1,)))), "x is new"),
        (edited(inputs=(export.Features(name="image", shape=(128, 128, 3)),)), "was a picture"),
        (old.model_copy(update={"files": {k: old.files[k] for k in ("onnx", "tflite")}}), "coreml"),
    ]:
        (fault,) = breaking_changes(old, new)
        assert words in fault


def test_reports_lead_with_the_verdict_and_keep_labels_as_text(
    every_task, reversed_, scenes, cli, tmp_path
):
    junit, markdown, page = (tmp_path / name for name in ("a.xml", "a.md", "a.html"))
    command = "diff", every_task, reversed_, "--photos", scenes, "--name", "Segmentation"
    outcome = cli(
        *command, "--max-changed", 0.1, "--junit", junit, "--markdown", markdown, "--json"
    )
    assert (outcome.code, json.loads(outcome.out)["models"][0]["share"]) == (1, 1)
    assert ElementTree.parse(junit).getroot().get("failures") == "1"
    _, verdict, table, remarks = markdown.read_text("utf-8").split("\n\n")
    assert (
        verdict == "**Failed: answers changed on 100% of the photos for Segmentation (limit 10%).**"
    )
    assert "| Segmentation | failed | 100% (18 of 18) |" in table and ".png" not in remarks
    assert sorted(tmp_path.iterdir()) == [markdown, junit]

    assert cli(*command, "--report", page).code == 0
    html = page.read_text("utf-8")
    assert html.count("<img") == 12 and "&lt;b&gt;green" in html and "<b>green" not in html
    assert cli(*command, "--report", page, "--junit", junit, "--max-changed", 5).code == 2
    assert not page.exists() and not junit.exists()


def test_what_was_not_compared_is_no_pass(every_task, starter_bundle, scenes, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    assert toolkit.diff(every_task, every_task, photos=tmp_path).status == "not run"
    faceless = toolkit.diff(starter_bundle("int8"), starter_bundle("int8"), photos=scenes)
    assert (faceless.conclusion, faceless.exit_code) == (
        "Incomplete: nothing was compared for SkinTone.",
        3,
    )

    np.savez(cases := tmp_path / "cases.npz", input=np.random.default_rng(0).normal(size=(16, 6)))
    settings = {"task": "tensors", "inputs": cases, "precision": "float32", "out": tmp_path / "net"}
    arrays = toolkit.export_network(nn.Linear(6, 3), target="onnx", **settings)
    (model,) = toolkit.diff(arrays, arrays, photos=scenes).models
    assert model.status == "not run" and "a photo alone cannot give" in model.why_not_run


def test_a_skin_model_is_compared_by_colour_flag_and_shade(
    starter_bundle, clean, repository, tmp_path
):
    with tarfile.open(repository / "tests/fixtures/bundles-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    (photos := tmp_path / "photos").mkdir()
    clean.save(photos / "face.png")
    Image.new("RGB", (64, 64)).save(photos / "nobody.png")
    old, new = tmp_path / "0.1.0/skin", starter_bundle("int8")
    skin = toolkit.diff(old, new, photos=photos, report=tmp_path / "page.html").models[0]
    assert (skin.compared, skin.changed) == (1, ["face.png"]) and "ΔE over 1" in skin.causes
    assert toolkit.load(new).predict(photos / "face.png").hex in (tmp_path / "page.html").read_text(
        "utf-8"
    )
    assert toolkit.diff(new, new, photos=photos, max_changed=0).status == "passed"

    model, pixels = toolkit.load(new), np.asarray(clean)
    answer = model.predict(pixels)
    names = answer.shades.names[::-1]
    for other, causes in [
        (replace(answer, lab=answer.lab + 0.5), ()),
        (replace(answer, lab=answer.lab + 0.6), ("ΔE over 1",)),
        (replace(answer, uncertain=not answer.uncertain), ()),  # a tie
        (replace(answer, uncertain=not answer.uncertain, log_det=99), ("another flag",)),
        (replace(answer, shades=replace(answer.shades, names=names)), ("another best shade",)),
        (toolkit.RefusedError(toolkit.Refusal.NO_FACE), ("refused by only one",)),
    ]:
        assert Pair(model, model).change(answer, other).causes == causes


def test_a_face_is_found_once_only_where_the_finders_are_the_same(starter_bundle, model, clean):
    bundled, photo = toolkit.load(starter_bundle("int8")), np.asarray(clean)
    old, new = Pair(model, toolkit.load()).outcomes(photo)
    assert new.crop is old.crop
    _, new = Pair(model, bundled).outcomes(photo)
    assert new.crop.face == bundled.predict(photo).crop.face != old.crop.face


def test_memory_follows_one_photo(every_task, scenes, tmp_path):
    Image.open(scenes / "00.png").resize((1000, 1000)).save(tmp_path / "0.bmp")
    for index in range(1, 20):
        shutil.copy(tmp_path / "0.bmp", tmp_path / f"{index}.bmp")
    chosen = {"names": ["Segmentation", "Detection"]}
    toolkit.diff(every_task, every_task, photos=scenes, **chosen)  # imports all that it needs
    tracemalloc.start()
    assert toolkit.diff(every_task, every_task, photos=tmp_path, **chosen).photos == 20
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 7 * 3_000_000
