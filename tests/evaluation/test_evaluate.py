import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import toolkit.predict.model
from toolkit.evaluation.evaluate import evaluate
from toolkit.network.checkpoint import load_checkpoint
from toolkit.simulator.people import SHADES


@pytest.fixture(scope="module")
def starter(manifest, shades):
    return evaluate(data=manifest, shades=shades)


def test_the_figures_are_those_of_the_fused_graph(starter, rows):
    outputs = toolkit.load().run(np.stack([Image.open(image) for image in rows["image"]]))
    error = np.linalg.norm(outputs["lab"] - rows[["L", "a", "b"]], axis=1)
    overall = starter.summary.overall
    assert (overall.people, overall.photos, starter.seen_people) == (30, 90, 0)
    assert overall.delta_e.value == pytest.approx(error.mean(), abs=1e-3)
    assert overall.flagged.value == pytest.approx(outputs["uncertain"].mean())
    assert list(starter.baselines) == ["constant colour", "cheek pixels", "constant covariance"]


def test_people_who_trained_or_calibrated_are_left_out_and_counted(cli, plain_model, manifest):
    data = load_checkpoint(plain_model).info.data
    seen = data.training.people + data.calibration.people
    result = json.loads(cli("evaluate", plain_model, "--data", manifest, "--json").out)
    assert (result["seen_people"], result["seen_photos"]) == (seen, 3 * seen)
    assert result["summary"]["overall"]["people"] == 30 - seen


def test_its_own_manifest_gives_the_figures_in_the_checkpoint(plain_model, rows, write_manifest):
    found = evaluate(plain_model, data=write_manifest(rows[:30])).summary.overall
    stored = load_checkpoint(plain_model).info.metrics.overall
    assert found.delta_e.value == pytest.approx(stored.delta_e.value, abs=1e-4)


def test_a_manifest_of_seen_people_only_is_refused(cli, plain_model, rows, write_manifest):
    seen = rows[load_checkpoint(plain_model).has_seen(rows["person"].tolist())]
    result = cli("evaluate", plain_model, "--data", write_manifest(seen))
    assert result.code == 2
    assert "nobody can be scored" in result.err


def test_photos_without_a_face_are_counted(rows, write_manifest, tmp_path):
    (tmp_path / "empty.jpg").touch()
    damaged = rows[:9].assign(image=[str(tmp_path / "empty.jpg"), *rows["image"][1:9]])
    result = evaluate(data=write_manifest(damaged))
    assert (result.photos_without_face, result.summary.overall.photos) == (1, 8)


@pytest.mark.parametrize(
    ("gate", "code", "status"),
    [
        (("--max-error", 50), 0, "passed"),
        (("--max-error", 0.1), 1, "failed"),
        (("--min-coverage", 0), 3, "not run"),
    ],
)
def test_gates_set_the_exit_code_and_the_figures_are_still_printed(
    cli, plain_model, manifest, gate, code, status
):
    result = cli("evaluate", plain_model, "--data", manifest, *gate, "--json")
    assert (result.code, json.loads(result.out)["gates"][0]["status"]) == (code, status)


def test_an_upgrade_is_scored_on_people_whom_neither_model_saw(cli, plain_model, manifest, shades):
    alone = evaluate(plain_model, data=manifest).summary.overall
    result = evaluate(data=manifest, against=plain_model, shades=shades)
    assert result.summary.overall.people == alone.people
    assert result.upgrade.overall.old_delta_e == alone.delta_e
    options = "--against", plain_model, "--shades", shades, "--verbose"
    printed = cli("evaluate", "--data", manifest, *options).out
    assert result.upgrade.shade_changes[0].person in printed


@pytest.mark.parametrize("file", ["", "app/models/SkinTone.onnx"])
def test_an_exported_file_scores_as_its_checkpoint(starter, starter_bundle, manifest, file):
    result = evaluate(starter_bundle("float16") / file, data=manifest)
    assert ("SkinTone.onnx" if file else "SkinTone.tflite") in result.model
    exported, source = result.summary.overall, starter.summary.overall
    assert exported.delta_e.value != source.delta_e.value
    for measure in ("delta_e", "log_likelihood", "rank_by_likelihood"):
        expected = getattr(source, measure).value
        assert getattr(exported, measure).value == pytest.approx(expected, rel=0.02)


def test_a_bundle_needs_the_checkpoint_that_it_names(
    cli, starter_bundle, bundle_from, plain_model, manifest
):
    wrong = cli("evaluate", starter_bundle("float16"), "--data", manifest, "--model", plain_model)
    assert (wrong.code, "was not exported from" in wrong.err) == (2, True)
    bundle = bundle_from(plain_model, "float16")
    without = cli("evaluate", bundle, "--data", manifest)
    assert (without.code, "Give --model" in without.err) == (2, True)
    assert evaluate(bundle, data=manifest, checkpoint=plain_model).seen_people > 0


def mistyped_shade(rows):
    return rows.assign(best_shade=["", "Wram 06", *rows["best_shade"][2:]])


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda rows: rows[:3], [], "at least two"),  # one person is too few for the baselines
        (lambda rows: rows.drop(columns="b"), [], "lacks b"),  # it is not taken for unlabelled
        (lambda rows: rows.assign(a=pd.NA), [], "a is empty"),
        (lambda rows: rows[["image"]], [], "lacks person"),
        (lambda rows: rows.assign(light="A"), [], "another setting"),
        (lambda rows: rows[["image", "person"]], ["--shades", SHADES], "need instrument readings"),
        (mistyped_shade, ["--shades", SHADES], "'Wram 06' (row 3)"),
        (None, ["model.tflite"], "not a model file of a bundle"),
        (None, ["--no-worse-than", 1], "Give --against"),
        (None, ["--against", "starter", "--no-worse-than", -1], "0 or more"),
        (None, ["--report", "same", "--junit", "same"], "Give each its own"),
    ],
)
def test_what_cannot_be_scored_is_refused_with_its_cause(
    cli, rows, write_manifest, tmp_path, monkeypatch, change, options, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.tflite").touch()
    outcome = cli("evaluate", "--data", write_manifest(change(rows) if change else rows), *options)
    assert (outcome.code, cause in outcome.err) == (2, True)
