"""A study of some skin, judged on simulated people of the skin that it lacks."""

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.linalg import norm
from PIL import Image

import toolkit
from toolkit.domain.coverage import covered_by, describe
from toolkit.evaluation.metrics import inside_ellipsoid
from toolkit.network.checkpoint import load_checkpoint, save_checkpoint
from toolkit.network.fused import fuse
from toolkit.studies import train
from toolkit.training.optimisation import Optimisation

LAB = ["L", "a", "b"]
STUDIES = {
    "dark": "L < 42",
    "light": "L > 60",
    "middle": "48 < L < 56",
    "gap": "L < 40 or L > 62",
    "outlier": "L > 60 or L == L.min()",
}


@pytest.fixture(scope="module")
def everyone(tmp_path_factory):
    manifest = toolkit.simulate(tmp_path_factory.mktemp("all") / "photos", people=160, photos=3)
    rows = pd.read_csv(manifest)
    rows["image"] = [str(manifest.parent / image) for image in rows["image"]]
    return rows.assign(person=[f"guest-{row // 3}" for row in rows.index])


@pytest.fixture(scope="module")
def crops(everyone):
    """Simulated photos are aligned already."""
    return np.stack([Image.open(image) for image in everyone["image"]])


@pytest.fixture(scope="module")
def study(everyone, write_manifest):
    def write(kind, offset=0):
        rows = everyone.query(STUDIES[kind]).copy()
        rows[LAB] += np.asarray(offset)
        return write_manifest(rows)

    return write


def assert_spared(kind, everyone, crops, model, start):
    absent = ~everyone.eval(STUDIES[kind]).to_numpy()
    lab = everyone[LAB].to_numpy()[absent]
    old, new = (one.gaussians(crops[absent]) for one in (start, model))
    moved, band = new[0] - old[0], lab[:, 0] // 5
    assert pd.Series(norm(moved, axis=1)).groupby(band).mean().max() < 1
    assert norm(moved - model.info.tuning.offset, axis=1).max() < 1
    assert norm(lab - new[0], axis=1).mean() < norm(lab - old[0], axis=1).mean() + 0.3
    before, after = (inside_ellipsoid(lab - mean, cov, 0.9).mean() for mean, cov in (old, new))
    assert after > before - 0.03
    assert model.uncertain(*new).mean() > start.uncertain(*old).mean() - 0.05


@pytest.mark.parametrize("kind", STUDIES)
def test_absent_people_keep_their_answers(kind, study, everyone, crops, tmp_path):
    model = toolkit.train(study(kind), tmp_path / "model", init="starter")
    verdict = "cannot tell" if kind == "middle" else "better"  # there the starter has no bias
    assert model.info.tuning.verdicts.overall.verdict == verdict and not model.info.faults
    assert_spared(kind, everyone, crops, model, load_checkpoint())


@pytest.mark.parametrize("asked", [{}, {"up_to": "everything"}, {"cross_validate": False}])
def test_so_they_do_in_a_large_study(asked, study, everyone, crops, monkeypatch, tmp_path):
    monkeypatch.setattr(train, "LARGEST_SMALL_STUDY", 10)
    model = toolkit.train(study("light"), tmp_path / "model", init="starter", epochs=2, **asked)
    assert_spared("light", everyone, crops, model, load_checkpoint())


def test_the_whole_network_is_tuned_only_when_asked(manifest, monkeypatch, tmp_path):
    monkeypatch.setattr(train, "LARGEST_SMALL_STUDY", 10)
    options = {"init": "starter", "epochs": 1}
    asked = toolkit.train(manifest, tmp_path / "a", up_to="everything", **options)
    assert asked.info.tuning.step == "everything"
    monkeypatch.delattr(Optimisation, "run")
    assert toolkit.train(manifest, tmp_path / "b", **options).info.tuning.step != "everything"


def test_another_method_needs_all_skin(cli, study, tmp_path):
    options = "--init", "starter", "--method", "isotropic", "--epochs", 1
    outcome = cli("train", "--data", study("dark"), "--out", tmp_path / "model", *options)
    assert outcome.code == 2 and "lacks (above L* 42)" in outcome.err


def test_absent_people_get_an_offset_that_no_bias_explains(study, crops, everyone, tmp_path):
    model = toolkit.train(study("dark", (0, 4, 0)), tmp_path / "model", init="starter")
    light = crops[everyone["L"] > 60]
    moved = model.gaussians(light)[0] - load_checkpoint().gaussians(light)[0]
    assert norm(moved.mean(axis=0) - (0, 4, 0)) < 1


def test_a_weak_models_bias_is_not_taken_for_the_instrument(study, tmp_path):
    weak = load_checkpoint()
    for values in weak.network.head.mean.parameters():
        values.data[0] *= 0.3  # so that it reads dark skin 12 too light
    save_checkpoint(weak, tmp_path / "weak")
    model = toolkit.train(study("dark", (0, 4, 0)), tmp_path / "model", init=tmp_path / "weak")
    assert norm(np.subtract(model.info.tuning.offset, (0, 4, 0))) < 1


def test_a_twice_tuned_model_says_its_range_and_exports(cli, study, everyone, crops, tmp_path):
    first = toolkit.train(study("dark"), tmp_path / "first", init="starter")
    data, out = study("light"), tmp_path / "second"
    outcome = cli("train", "--data", data, "--init", tmp_path / "first", "--out", out)
    scope = "Skin below L* 60 keeps the starting model's answers"
    assert outcome.code == 0 and scope in outcome.out and "toolkit export" in outcome.out
    model = load_checkpoint(out)
    assert_spared("light", everyone, crops, model, first)
    outputs, (mean, covariance) = fuse(model).run(crops), model.gaussians(crops)
    np.testing.assert_allclose(outputs["lab"], mean, atol=1e-3)
    np.testing.assert_allclose(outputs["covariance"], covariance, rtol=1e-3, atol=1e-2)
    assert (outputs["uncertain"][:, 0] == model.uncertain(mean, covariance)).all()
    bundle = toolkit.export_model(out, target="tflite", out=tmp_path / "bundle")
    assert scope in (bundle.folder / "MODEL_CARD.md").read_text("utf-8")


def test_no_weights_can_move_absent_skin(study, crops, tmp_path):
    model = toolkit.train(study("dark"), tmp_path / "model", init="starter")
    torch.nn.init.normal_(model.network.corrections[0].change.weight, std=5)
    before = load_checkpoint().gaussians(crops)[0] + model.info.tuning.offset
    moved = norm(model.gaussians(crops)[0] - before, axis=1)
    assert 0.85 < moved[before[:, 0] > 32].max() < 1 and moved[before[:, 0] > 47].max() < 0.01


@pytest.mark.parametrize(
    ("people", "offset", "options"),
    [
        ("L < 42", 0, {}),
        ("L > 64", 0, {}),
        ("48 < L < 56", (-4, 2, 2), {}),
        ("index < 90", (5, 3, -3), {}),
        ("L > 0", (5, 3, -3), {"cross_validate": False, "epochs": 2}),
    ],
)
def test_shuffled_readings_are_never_better(
    people, offset, options, everyone, write_manifest, tmp_path
):
    rows = everyone.query(people).copy()
    readings = rows[LAB].to_numpy()[::3] + offset
    for seed in range(2):
        rows[LAB] = np.random.default_rng(seed).permutation(readings).repeat(3, axis=0)
        model = toolkit.train(write_manifest(rows), tmp_path / f"{seed}", init="starter", **options)
        verdicts = model.info.tuning.verdicts
        assert "better" not in {one.verdict for one in (verdicts.overall, *verdicts.bands.values())}
        assert model.info.faults


@pytest.mark.parametrize(
    ("lightness", "said"),
    [
        (range(34, 70, 3), "L* 34 to 67, from the darkest skin to the lightest"),
        ([30, 31, 60, 62, 64, 68], "only L* 60 to 68. Skin below L* 60 keeps"),
        ([38, 40, 41, 55, 58, 60], "Skin below L* 38 or from L* 41 to 55 or above L* 60 keeps"),
        ([30, 40, 50, 60, 70], "so all skin keeps"),
    ],
)
def test_a_range_takes_several_people_who_are_alike(lightness, said):
    lab = np.c_[lightness].repeat(4, axis=0)
    assert said in describe(covered_by(lab, lab[:, 0].astype(str)), (0, 0, 0))
