import numpy as np
import pytest

from toolkit.evaluation.scoring import Predictions, Truth, score
from toolkit.evaluation.summary import summarise

PEOPLE = np.array(list("abcd"), object)
LAB = np.array([[75.0, 8, 12]] * 2 + [[30, 10, 14]] * 2)


def test_every_band_is_held_to_the_same_recall_threshold():
    error = np.array([1.0, 2, 3, 6])
    model = Predictions(LAB + np.outer(error, [1, 0, 0]), error[:, None, None] * np.eye(3))
    summary = summarise(score(Truth(LAB, PEOPLE), model).photos)
    assert summary.overall.surest_50_by_det.value == summary.overall.surest_50_by_eq10.value == 1.5
    assert summary.bands["dark"].surest_50_by_det is None
    assert summary.bands["dark"].surest_75_by_det.value == 3


def test_the_first_three_shades_are_the_nearest_as_in_an_app():
    shades = np.array([[79.0, 8, 12], [75, 10, 12], [75, 6, 12], [75, 8, 14]])
    truth = Truth(LAB[:1], PEOPLE[:1], shades=shades, best_shade=np.array([0]))
    photos = score(truth, Predictions(LAB[:1], np.diag([25.0, 1, 1])[None])).photos
    assert (photos["rank_by_likelihood"][0], photos["best_in_first_3"][0]) == (1, 0)


@pytest.mark.parametrize(("length", "left", "reaches"), [(None, 0, 1), (5, 5.5, 0)])
def test_the_slider_is_scored_with_the_bar_that_the_model_has(length, left, reaches):
    truth = Truth(np.array([[48.0, 12, 17]]), PEOPLE[:1])
    model = Predictions(np.array([[56.0, 12, 17]]), np.diag([25.0, 1, 1])[None])
    overall = summarise(score(truth, model, length).photos).overall
    assert (overall.bar_error.value, overall.bar_reaches.value) == pytest.approx((left, reaches))


def test_the_best_shade_is_ranked_where_one_was_chosen():
    shades = np.array([[79.0, 8, 12], [75, 10, 12]])  # the first lies along the axis, but further
    truth = Truth(LAB, PEOPLE, shades=shades, best_shade=np.array([-1, 0, -1, -1]))
    model = Predictions(LAB, np.tile(np.diag([25.0, 1, 1]), (4, 1, 1)))
    summary = summarise(score(truth, model).photos)
    overall = summary.overall
    assert (overall.rank_by_likelihood.value, overall.rank_by_distance.value) == (1, 2)
    assert overall.shade_delta_e.value == pytest.approx(4)
    assert summary.bands["dark"].rank_by_distance is None
