import json
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from scipy import stats

import toolkit
from toolkit.data.faces import load_faces
from toolkit.data.manifest import read_manifest
from toolkit.evaluation.consistency import measure_consistency
from toolkit.evaluation.requirements import judge
from toolkit.evaluation.scoring import Predictions
from toolkit.settings import Requirements

SKIN = np.array([60.0, 12, 15])


@pytest.fixture(scope="module")
def unlabelled(rows):
    return rows.drop(columns=["L", "a", "b", "best_shade"])


@pytest.fixture(scope="module")
def faces(unlabelled, write_manifest):
    return load_faces(read_manifest(write_manifest(unlabelled), labelled=None))


def measured(faces, lightness, covariance=None):
    mean = SKIN + np.outer(lightness, [1, 0, 0])
    return measure_consistency(faces, Predictions(mean, covariance))


def test_the_measures_are_those_worked_by_hand(faces):
    # Pairs differ by 3, 4, 1 and 8; the people's means are 7/3, 14 and -30.
    covariance = np.array([1, 1, 1, 1, 10, 1])[:, None, None] * np.eye(3)
    found = measured(faces.subset([0, 1, 2, 3, 4, 6]), [0, 3, 4, 10, 18, -30], covariance)
    assert (found.overall.people, found.overall.pairs, found.overall.repeat.value) == (3, 4, 4)
    assert found.overall.spread.value == pytest.approx(458 / 27)
    assert found.overall.pair_coverage_90.value == 0.75  # of 9/2, 16/2, 1/2, 64/11 under 6.25
    assert {name: band.photos for name, band in found.bands.items()} == {
        "very light": 2,
        "intermediate": 3,
        "dark": 1,
    }
    assert found.bands["dark"].repeat is None


def test_the_interval_resamples_people_not_pairs(faces):
    steps = np.random.default_rng(0).uniform(0, 6, 30)
    repeat = measured(faces, np.outer(steps, [0, 1, 2]).ravel()).overall.repeat
    width = 2 * 1.96 * stats.sem(steps * 4 / 3, ddof=0)
    assert repeat.high - repeat.low == pytest.approx(width, rel=0.1)


@pytest.mark.parametrize(
    ("between", "limit", "status"),
    [(1, 2, "passed"), (1, 1.99, "failed"), (0, 99, "failed"), (0.05, 99, "failed")],
)
def test_the_gate_wants_a_steady_model_that_is_no_constant(faces, between, limit, status):
    lightness = between * (np.arange(30).repeat(3) + np.tile([0, 0, 3], 30))
    [gate] = judge(None, Requirements(max_repeat=limit), measured(faces, lightness))
    assert gate.status == status


@pytest.mark.parametrize("photos", [[0, 3, 6], [0, 1, 2], [0, 0, 3, 3]])
def test_the_gate_needs_different_photos_and_different_people(faces, photos):
    [gate] = judge(None, Requirements(max_repeat=99), measured(faces.subset(photos), photos))
    assert gate.status == "not run"


def test_photos_without_readings_give_the_fused_graphs_consistency(
    cli, unlabelled, write_manifest, tmp_path
):
    lab = toolkit.load().run(np.stack([Image.open(image) for image in unlabelled["image"]]))["lab"]
    pairs = [pair for own in lab.reshape(30, 3, 3) for pair in combinations(own, 2)]
    repeat = np.mean([np.linalg.norm(first - second) for first, second in pairs])
    data = write_manifest(unlabelled.assign(group=["only-ada"] * 3 + ["clinic"] * 87))
    options = "evaluate", "--data", data, "--report", tmp_path / "report.html"

    outcome = cli(*options, "--json", "--max-repeat", repeat + 0.01)
    result = json.loads(outcome.out)
    assert (outcome.code, result["summary"]) == (0, None)
    assert result["consistency"]["overall"]["repeat"]["value"] == pytest.approx(repeat, abs=1e-3)
    assert list(result["agreement"]["groups"]) == ["(smaller groups)", "clinic"]

    outcome = cli(*options, "--max-repeat", repeat - 0.01, "--verbose")
    assert outcome.code == 1
    for text in outcome.out, (tmp_path / "report.html").read_text(encoding="utf-8"):
        assert all(
            part in text for part in ("Repeat ΔE", "Agreement in L*", "never accuracy", "failed")
        )
        assert "volunteer-" not in text and "only-ada" not in text


def test_readings_change_nothing_about_repeat(rows, unlabelled, write_manifest):
    with_readings, without = (
        toolkit.evaluate(data=write_manifest(table[:18]), max_repeat=0)
        for table in (rows, unlabelled)
    )
    assert (with_readings.gates, with_readings.passed) == (without.gates, False)


@pytest.mark.parametrize("gate", ["--max-error", "--max-band-gap", "--min-coverage"])
def test_accuracy_is_not_passed_without_readings(cli, unlabelled, write_manifest, gate):
    outcome = cli("evaluate", "--data", write_manifest(unlabelled[:6]), gate, 1)
    assert (outcome.code, "needs instrument readings" in outcome.err) == (3, True)
