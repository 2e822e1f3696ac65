import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.stats import chi2

import toolkit
from toolkit.domain.combining import UNMEASURED, combine, shared_error
from toolkit.photos.advice import Advice
from toolkit.predict.session import MAX_FRAMES
from toolkit_export.base.errors import InputError

SHARED = np.array([0.7, 0.3, 0.5])
LOWER = np.array([[6.0, 0, 0], [-1, 2, 0], [2, 1, 2.5]])


def errors_of(people, photos, rng):
    """(people, photos, 3) errors of which SHARED is common to one person, and their covariances."""
    z = rng.normal(size=(people, 1, 3)) * SHARED**0.5
    z = z + rng.normal(size=(people, photos, 3)) * (1 - SHARED) ** 0.5
    lower = LOWER * rng.uniform(0.6, 1.5, (people, photos, 1, 1))
    return np.matvec(lower, z), lower @ lower.mT


def coverage(errors, covariances, shared):
    combined = [combine(*person, shared) for person in zip(errors, covariances, strict=True)]
    distances = [mean @ np.linalg.solve(covariance, mean) for mean, covariance in combined]
    return np.mean(np.array(distances) <= chi2.ppf(0.9, 3))


@pytest.fixture(scope="module")
def frame(model, portrait):
    prediction = model.predict(portrait)
    return lambda *shift, **more: replace(prediction, lab=prediction.lab + (shift or 0), **more)


def test_a_prediction_of_another_model_is_refused(model, frame):
    with pytest.raises(InputError, match="another model"):
        toolkit.Session(model).add(frame(colour_id="0" * 16))


def test_calibration_recovers_the_shared_part():
    errors, covariances = errors_of(2000, 4, np.random.default_rng(0))
    people = np.repeat(np.arange(2000), 4).astype(str).astype(object)
    found = shared_error(errors.reshape(-1, 3), covariances.reshape(-1, 3, 3), people)
    np.testing.assert_allclose(found, SHARED, atol=0.03)
    assert shared_error(errors[:, 0], covariances[:, 0], people[::4]) is None


@pytest.mark.parametrize("photos", [1, 3, 10])
def test_coverage_holds_for_any_number_of_photos(photos):
    errors, covariances = errors_of(1000, photos, np.random.default_rng(photos))
    assert 0.87 < coverage(errors, covariances, SHARED) < 0.95


def test_independent_photos_narrow_the_covariance_as_theory_says():
    rng = np.random.default_rng(0)
    labs = 2 * rng.normal(size=(10, 3)) @ LOWER.T
    mean, covariance = combine(labs, np.tile(LOWER @ LOWER.T, (10, 1, 1)), SHARED)
    np.testing.assert_allclose(mean, labs.mean(axis=0))
    theory = (LOWER * (SHARED + (1 - SHARED) / 10)) @ LOWER.T
    np.testing.assert_allclose(covariance, theory, atol=1e-9)
    unknown = combine(labs, np.tile(LOWER @ LOWER.T, (10, 1, 1)), UNMEASURED)[1]
    np.testing.assert_allclose(unknown, LOWER @ LOWER.T, rtol=0.01, atol=1e-9)


def test_the_surer_photo_counts_for_more():
    mean, _ = combine(np.array([[50.0, 9, 9], [60, 9, 9]]), np.eye(3) * [[[1]], [[4]]], SHARED)
    np.testing.assert_allclose(mean, [52, 9, 9])


def test_one_frame_or_the_same_one_again_gives_the_graphs_own_answer(model, frame):
    session = toolkit.Session(model)
    answers = [session.add(frame()) for _ in range(6)]
    for name in ("lab", "srgb", "covariance", "log_det", "det", "axis", "bar_lab", "bar_srgb"):
        for answer in answers[0], answers[-1]:
            np.testing.assert_allclose(getattr(answer, name), getattr(frame(), name), 1e-3, 1e-3)
    assert answers[-1].uncertain == frame().uncertain
    assert [answer.settled for answer in answers] == [False] * 4 + [True] * 2


def test_a_frame_that_disagrees_or_has_advice_is_left_out(model, frame):
    session, dark = toolkit.Session(model), frame(-3, 0, 0, advice=(Advice.TOO_DARK,))
    assert session.add(dark).advice == (Advice.TOO_DARK,)
    for one in frame(-1, 0, 0), frame(15, 0, 0), frame(1, 0, 0):
        answer = session.add(one)
    assert (answer.frames, answer.left_out, answer.advice) == (2, (0, 2), ())
    np.testing.assert_allclose(answer.lab, frame().lab)


def test_scattered_or_badly_lit_frames_do_not_settle(model, frame):
    scattered, dark = toolkit.Session(model), toolkit.Session(model)
    assert not any(scattered.add(frame(4 * (-1) ** n, 0, 0)).settled for n in range(8))
    assert not any(dark.add(frame(advice=(Advice.TOO_DARK,))).settled for _ in range(8))


@pytest.mark.parametrize("sigma", [3, 7, 10])
@pytest.mark.parametrize(("dark", "light"), [(1, 1), (2, 1), (5, 5), (10, 3), (3, 10), (40, 40)])
def test_two_peoples_frames_give_a_less_sure_answer_that_reaches_both(
    model, frame, dark, light, sigma
):
    session, covariance = toolkit.Session(model), np.diag([sigma**2, 1.0, 1.5])
    faces = np.array([(44.0, 11, 17), (60, 12, 16)])
    for lab in np.repeat(faces, (dark, light), axis=0):
        answer = session.add(replace(frame(), lab=lab, covariance=covariance))
    assert answer.disagree and answer.uncertain and not answer.settled
    assert answer.sigma > sigma and answer.to_json()["disagree"]
    assert answer.bar_lab[0, 0] < 44.5 and answer.bar_lab[-1, 0] > 59.5


def test_one_persons_photos_in_different_lights_still_gain(model, frame):
    session, covariance = toolkit.Session(model), np.diag([36.0, 4, 6])
    for shift in (-4, 1, 0), (0, -1, 2), (5, 0, -1), (-2, 0, -2), (2, 1, 1):
        answer = session.add(frame(*shift, covariance=covariance))
    assert not answer.disagree and answer.frames == 5 and answer.sigma < 5.9


def test_one_bad_frame_among_many_is_only_left_out(model, frame):
    session = toolkit.Session(model)
    for shift in [0] * 10 + [15] + [0] * 10:
        answer = session.add(frame(shift, 0, 0))
    assert answer.left_out == (10,) and answer.settled and not answer.disagree
    assert answer.sigma == pytest.approx(frame().sigma, rel=1e-3)


def test_old_frames_are_forgotten(model, frame):
    session = toolkit.Session(model)
    session.add(frame(3, 0, 0))
    for _ in range(MAX_FRAMES):
        answer = session.add(frame())
    assert answer.frames == MAX_FRAMES
    np.testing.assert_allclose(answer.lab, frame().lab)


def test_one_person_prints_one_answer_and_names_what_it_left_out(cli, clean, shades, tmp_path):
    photos = [tmp_path / name for name in ("a.png", "gone.png", "dark.png", "b.png")]
    clean.save(photos[0])
    clean.point(lambda level: level // 5).save(photos[2])
    clean.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(photos[3])
    outcome = cli("predict", *photos, "--one-person", "--json", "--shades", shades)
    refused, answer = map(json.loads, outcome.out.splitlines())
    assert outcome.code == 2 and refused["image"] == str(photos[1])
    assert (answer["frames"], answer["left_out"]) == (2, [str(photos[2])])
    alone = [toolkit.load().predict(photo).lab for photo in (photos[0], photos[3])]
    assert np.linalg.norm(answer["lab"] - np.mean(alone, axis=0)) < 1 and answer["best_shade"]
    assert "2 combined" in cli("predict", photos[0], photos[3], "--one-person").out
    assert "up to 100" in cli("predict", *photos[:1] * 101, "--one-person").err
