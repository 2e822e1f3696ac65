"""Thirty people, whose readings are made from the starter's own answers, so the truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import toolkit
from toolkit.data.faces import load_faces
from toolkit.data.manifest import read_manifest
from toolkit.network.checkpoint import load_checkpoint
from toolkit.studies import small_study
from toolkit.studies.ladder import Ladder
from toolkit.studies.mistakes import likely_mistakes
from toolkit.training.journal import state_path
from toolkit.training.plan import Plan
from toolkit.training.sets import recognised

LAB = ["L", "a", "b"]
OFFSET = np.array([1.0, 2, -2])


@pytest.fixture(scope="module")
def starter():
    return load_checkpoint()


@pytest.fixture(scope="module")
def faces(manifest, starter):
    return recognised(load_faces(read_manifest(manifest)), starter)


@pytest.fixture(scope="module")
def crops(faces):
    return faces.crops(slice(None))


@pytest.fixture(scope="module")
def agreeing(rows, starter, crops):
    """An instrument that reads what the starter says, but for noise."""
    noise = np.random.default_rng(0).normal(0, (2, 1, 1), (30, 3))
    lab = starter.gaussians(crops)[0] + (noise - noise.mean(0)).repeat(3, axis=0)
    return rows.assign(**dict(zip(LAB, lab.T, strict=True)))


@pytest.fixture(scope="module")
def shifted(agreeing, write_manifest):
    rows = agreeing.copy()
    rows[LAB] += OFFSET
    return write_manifest(rows)


def test_an_instruments_offset_is_removed_and_the_verdict_is_kept(
    cli, shifted, starter, crops, tmp_path
):
    out = tmp_path / "model"
    outcome = cli("train", "--data", shifted, "--init", "starter", "--out", out, "--verbose")
    model = load_checkpoint(out)
    tuning, data = model.info.tuning, model.info.data
    assert outcome.code == 0 and tuning.step == "affine" and len(tuning.errors) == 3
    assert "Better than the starting model" in outcome.out and "mistake" not in outcome.err
    moved = model.gaussians(crops)[0] - starter.gaussians(crops)[0]
    np.testing.assert_allclose(moved.mean(0), OFFSET, atol=0.25)
    assert model.info.lighter == starter.info.lighter != ()
    assert data.training.people == data.calibration.people == data.test.people == 30
    assert model.info.metrics.overall.delta_e.value == pytest.approx(tuning.verdicts.overall.new)
    assert 0.8 < model.info.metrics.overall.coverage_90.value < 0.98
    assert model.uncertain(*model.gaussians(crops)).mean() == pytest.approx(0.2, abs=0.02)
    assert b"volunteer" not in out.read_bytes() and not state_path(out).exists()

    refused = cli("evaluate", out, "--against", "starter", "--data", shifted)
    assert refused.code == 2 and tuning.conclusion in refused.err


def test_with_nothing_to_gain_only_the_uncertainty_changes(
    agreeing, write_manifest, starter, crops, tmp_path
):
    model = toolkit.train(write_manifest(agreeing), tmp_path / "m", init="starter", up_to="head")
    assert model.info.tuning.step == "recalibrate" and not model.info.faults
    np.testing.assert_array_equal(model.gaussians(crops)[0], starter.gaussians(crops)[0])
    mean, covariance = model.gaussians(crops)
    noise = agreeing[LAB].to_numpy() - mean
    distances = np.einsum("ni,nij,nj->n", noise, np.linalg.inv(covariance), noise)
    assert distances.mean() == pytest.approx(3, rel=0.02)  # so Σ has shrunk to the noise's size
    assert model.info.calibration.beta < starter.info.calibration.beta


def test_a_study_without_the_starters_cues_keeps_real_faces_apart(faces, starter):
    """`lighter` is how the features move across the real photos that the starter learned from."""
    unrelated = np.random.default_rng(0).normal(55, 8, 30).repeat(3)
    study = replace(faces, rows=faces.rows.assign(L=unrelated))

    def contrast(start):
        ladder = Ladder(start, study, np.arange(90) // 3 % 5, Plan())
        lighter = torch.tensor([starter.info.lighter])
        change = ladder.fitted("head", frozenset()).network.corrections[0].change
        old, new = (
            (layer(lighter) - layer(0 * lighter))[0, 0].item()
            for layer in (start.network.head.mean, change)
        )
        return 1 + new / old

    assert contrast(starter) > 0.999 and contrast(starter.with_info(lighter=())) < 0.9


def test_nobodys_reading_has_a_part_in_their_own_test(faces, starter):
    """Whatever the first fold's readings are, its answers, covariances and flags stay the same."""
    fold, answers = np.arange(90) // 3 % 5, []
    for slip in (0, 25):
        rows = faces.rows.copy()
        rows[LAB] += OFFSET + slip * (fold == 0)[:, None]
        ladder = Ladder(starter, replace(faces, rows=rows), fold, Plan())
        answers.append(vars(small_study._nested(ladder, ["recalibrate", "affine", "head"])))
    for name in ("mean", "covariance", "uncertain"):
        np.testing.assert_array_equal(answers[0][name][fold == 0], answers[1][name][fold == 0])
    assert not np.allclose(answers[0]["covariance"][fold > 0], answers[1]["covariance"][fold > 0])


def test_a_choice_that_fails_its_test_gives_way_to_the_starting_model(
    agreeing, write_manifest, monkeypatch, tmp_path
):
    monkeypatch.setattr(Ladder, "choose", lambda self, steps, without=None: steps[-1])
    model = toolkit.train(write_manifest(agreeing), tmp_path / "m", init="starter", up_to="affine")
    assert model.info.tuning.step == "recalibrate"


@pytest.mark.parametrize("option", [["--no-cross-validate"], ["--method", "isotropic"]])
def test_a_model_that_is_worse_than_its_start_exits_1(
    option, cli, agreeing, write_manifest, tmp_path
):
    options = ["--init", "starter", "--epochs", 1, "--learning-rate", 0.03, *option]
    outcome = cli("train", "--data", write_manifest(agreeing), "--out", tmp_path / "m", *options)
    assert outcome.code == 1 and "errs more than the one that it started from" in outcome.err
    assert load_checkpoint(tmp_path / "m").info.tuning.verdicts.overall.change.value > 0


def test_people_seen_before_only_train_and_unlabelled_photos_count_only_if_used(
    rows, write_manifest, faces, tmp_path
):
    first = toolkit.train(write_manifest(rows[:30]), tmp_path / "a", init="starter", up_to="affine")
    assert first.seen_rows(faces.rows).tolist() == [True] * 30 + [False] * 60
    options = {"init": tmp_path / "a", "unlabelled": write_manifest(rows), "epochs": 1}
    kept = toolkit.train(write_manifest(rows[:48]), tmp_path / "b", learning_rate=1e-9, **options)
    assert (kept.info.data.training.people, kept.info.data.test.people) == (16, 6)
    assert kept.info.data.unlabelled is None and kept.seen_rows(faces.rows).sum() == 48
    used = toolkit.train(write_manifest(rows), tmp_path / "c", method="none", **options)
    assert used.info.data.unlabelled.people == used.info.data.training.people == 22


def test_likely_mistakes_are_listed_first(
    cli, rows, faces, starter, crops, write_manifest, tmp_path
):
    assert not likely_mistakes(faces, starter.gaussians(crops)[0])
    rows, by_lightness = rows.copy(), rows.sort_values("L")["person"].unique()
    wrong = by_lightness[-2]
    rows.loc[rows["person"] == wrong, LAB] = (24, 7, 8)
    copy = rows[:1].assign(person="volunteer-29", **rows.iloc[-1][LAB])
    data = write_manifest(pd.concat([rows, copy]))
    options = ["--init", "starter", "--up-to", "recalibrate"]
    err = cli("train", "--data", data, "--out", tmp_path / "m", *options).err
    listed = [line for line in err.split("Cross-validating")[0].splitlines() if "mistake" in line]
    assert len(listed) == 2
    assert "'volunteer-00' and 'volunteer-29' share a photo (rows 2, 92)" in listed[0]
    assert f"{wrong!r} is L*a*b* 24, 7, 8" in listed[1]
