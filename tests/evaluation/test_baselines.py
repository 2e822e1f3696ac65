from types import SimpleNamespace

import numpy as np
import pytest

from toolkit.evaluation import baselines
from toolkit.evaluation.scoring import Truth

COVARIANCE = np.array([[16, 2, 3], [2, 2.25, 1], [3, 1, 4]])


@pytest.fixture
def case():
    random = np.random.default_rng(0)
    lab = np.repeat(random.normal([55, 11, 16], [10, 2, 3], (1000, 3)), 4, axis=0)
    cheeks = lab @ [[1.2, 0.1, 0], [0, 0.8, 0.3], [0.1, 0, 1.5]] + [4, -2, 7]
    mean = lab + random.multivariate_normal(np.zeros(3), COVARIANCE, len(lab))
    return Truth(lab, np.repeat(np.arange(1000), 4).astype(object)), cheeks, mean


def test_each_baseline_finds_the_law_behind_the_data(case):
    found = baselines.score_baselines(*case)
    colour, cheeks, one_covariance = (baseline.predictions for baseline in found.values())
    assert abs(colour.mean - case[0].lab.mean(axis=0)).max() < 0.3
    assert abs(cheeks.mean - case[0].lab).max() < 1e-6
    assert abs(one_covariance.covariance - COVARIANCE).max() < 0.8


def test_no_baseline_learns_from_the_person_it_is_scored_on(case):
    truth, cheeks, mean = case
    before = baselines.score_baselines(truth, cheeks, mean)
    truth.lab[:4] += 30
    for name, after in baselines.score_baselines(truth, cheeks, mean).items():
        part = "covariance" if name == baselines.CONSTANT_COVARIANCE else "mean"
        old, new = getattr(before[name].predictions, part), getattr(after.predictions, part)
        assert (old[:4] == new[:4]).all()
        assert (old[4:8] != new[4:8]).any()


def test_one_covariance_puts_photos_in_no_order(case):
    photos = baselines.score_baselines(*case)[baselines.CONSTANT_COVARIANCE].photos
    assert "angle" in photos
    assert not {"probability_close", "surest_25_by_det"} & set(photos)


def test_cheek_colour_is_read_below_the_eyes_and_ignores_a_highlight():
    class Faces(SimpleNamespace):
        def __len__(self):
            return 1

    crops = np.zeros((1, 128, 128, 3), np.uint8)
    crops[:, 62:86, 34:94] = (255, 0, 0)
    crops[:, 70:74, 44:48] = 255
    lab = baselines.cheek_colours(Faces(crops=crops.__getitem__))
    assert lab[0] == pytest.approx([53.24, 80.09, 67.20], abs=0.05)  # sRGB's red
