import numpy as np
import pandas as pd
import pytest

from toolkit.evaluation.baselines import score_baselines
from toolkit.evaluation.paired import verdicts_by_band
from toolkit.evaluation.report.opening import (
    FOR_WHOM,
    HOW_FAR,
    NOTICE,
    SHADE,
    SLIDER,
    open_evaluation,
)
from toolkit.evaluation.requirements import judge
from toolkit.evaluation.results import Against, Evaluation
from toolkit.evaluation.scoring import Predictions, Truth, score
from toolkit.evaluation.summary import summarise
from toolkit.settings import Requirements

LAB = np.repeat([[75.0, 8, 12], [30, 10, 14], [55, 10, 15]], [10, 8, 2], axis=0)
SHADES = np.array([[lightness, 10, 14] for lightness in np.arange(20.0, 91, 2.5)])


def opened(pairs=None, agreement=None, limits=None, against=(), **accuracy):
    """The opening for 20 people. The old model, if there are `pairs`, has an agreement of 0.6."""
    old = {"old_model": "old", "old_may_have_seen_them": False, "old_agreement": {"value": 0.6}}
    verdict = None
    if pairs is not None:
        old |= {"basis": "accuracy" if accuracy else "consistency", "colour_shift": 1}
        verdict = Against(**dict(verdicts_by_band(pairs)), **old | dict(against))
    counts = {"people": 20, "photos": 40}
    steady = counts | {
        "pairs": 20,
        "repeat": {"value": 3},
        "spread": None,
        "pair_coverage_90": None,
    }
    result = Evaluation(
        model="new",
        verdict=verdict,
        consistency={"overall": steady, "bands": {}, "groups": {}},
        agreement={"studio": False, "overall": counts | {"agreement_l": agreement}, "groups": {}},
        gates=judge(accuracy.get("summary"), limits or Requirements(), verdicts=verdict),
        **dict.fromkeys(["seen_people", "seen_photos", "photos_without_face"], 0),
        **accuracy,
    )
    return open_evaluation(result)


def opening(errors, shades=None, changes=None, limits=None, **against):
    truth = Truth(LAB, np.arange(20).astype(object), shades=shades)
    mean, covariance = LAB + np.outer(errors, [1, 0, 0]), np.tile(9 * np.eye(3), (20, 1, 1))
    photos = score(truth, Predictions(mean, covariance, np.arange(20) < 5)).photos
    scored = score_baselines(truth, np.zeros((20, 3)), mean)
    baselines = {name: summarise(one.photos) for name, one in scored.items()}
    pairs = None if changes is None else photos.assign(old=9.0, new=9 + changes)
    return opened(pairs, None, limits, against, summary=summarise(photos), baselines=baselines)


def test_the_four_questions_get_the_figures_worked_by_hand():
    found = opening(np.repeat([1, 6, 11], [10, 8, 2]), SHADES)
    assert found.headline == "The model is off by ΔE 4.0 on average."
    assert "20 people" in found.answers[HOW_FAR]
    assert "dark skin, where the error is ΔE 6.0, against 1.0 for very" in found.answers[FOR_WHOM]
    assert "higher still for tan skin (11.0, from 2 people)" in found.answers[FOR_WHOM]
    assert found.answers[SHADE].startswith("In 50% ")  # 6 is more than two shades away
    assert found.answers[SLIDER].startswith("In 25% ")
    assert "4.0 lighter than your instrument" in found.steps[1]


def test_a_sound_model_is_told_only_whom_to_add():
    found = opening(np.tile([1, -1], 10))
    assert "--shades" in found.answers[SHADE]
    [_, step] = found.steps
    assert "light, intermediate, tan and brown skin" in step


@pytest.mark.parametrize(
    ("light", "dark", "wobble", "verdict", "reason", "conclusion", "tone"),
    [
        (-1, -1, 0.1, "Better", "better for very light skin (-1.00) and dark", "Prefer", "go"),
        (-5, 0.5, 0.1, "Better", "worse for dark skin (+0.50)", "worse for dark skin", "stop"),
        (1, 1, 0.1, "Worse", "worse for very light skin (+1.00)", "Keep the old model", "stop"),
        (0.3, 0.3, 1, "Cannot tell", "more people would settle it", "for now", "open"),
        (0.3, 0.3, 1, "Cannot tell", "with dark skin", "for now", "open"),
        (0, 0, 0, "Cannot tell", "light, tan and dark skin, any difference", "Either", "open"),
        (0, 0.04, 0.03, "Cannot tell it", "dark skin, any difference is too", "Either", "open"),
        (0, 0.11, 0.03, "Cannot tell it", "worse for dark skin (+0.11)", "Keep the old", "stop"),
    ],
)
def test_the_verdict_decides_the_conclusion(light, dark, wobble, verdict, reason, conclusion, tone):
    changes = np.repeat([light, dark, light], [10, 8, 2]) + wobble * np.tile([1, -1], 10)
    found = opening(np.ones(20), changes=changes)
    assert conclusion in found.headline and found.tone == tone
    assert found.reasons[0].startswith(verdict) and reason in " ".join(found.reasons)


def test_a_loss_too_small_for_a_verdict_still_fails_a_limit_below_it():
    found = opening(np.ones(20), changes=np.full(20, 0.08), limits=Requirements(no_worse_than=0.05))
    assert found.reasons[0].startswith("Cannot tell it from old")
    assert "not passed --no-worse-than" in found.headline and "Raise" in found.steps[0]


def test_a_loss_that_the_limit_allows_is_not_refused():
    found = opening(np.ones(20), changes=np.full(20, 0.2), limits=Requirements(no_worse_than=0.5))
    assert found.headline.startswith("The new model is worse, by no more than")


@pytest.mark.parametrize(("shift", "alike"), [(0, "colours are the same"), (1, "errors are alike")])
@pytest.mark.parametrize(
    ("missed", "flagged", "coverage", "conclusion", "noticed"),
    [
        (2, 0.01, 0.9, "Choose by the slider", "25% of photos, up from 1%"),
        (2, 0.25, 0.5, "Prefer the new model", "90% of them, up from 50%"),
        (2, 0.25, 0.99, "Prefer the new model", "90% of them, down from 99%"),
        (10, 0.01, 0.9, "Keep the old model", "50% of them, down from 90%"),
        (10, 0.25, 0.99, "Neither model", "25% of photos, as before"),
        (10, 0.25, 0.7, "Choose by coverage", "50% of them, down from 70%"),
    ],
)
def test_doubt_decides_between_equal_errors(
    shift, alike, missed, flagged, coverage, conclusion, noticed
):
    shares = {
        "flagged": {"value": flagged},
        "coverage_90": {"value": coverage, "low": coverage - 0.01, "high": coverage + 0.01},
    }
    errors = np.where(np.arange(20) < missed, 9, 1)  # the 90% range ends at 7.5
    found = opening(errors, changes=np.zeros(20), colour_shift=shift, old_shares=shares)
    assert found.headline.startswith(conclusion) and alike in found.headline
    assert noticed in found.answers[NOTICE]


def test_a_model_is_not_preferred_because_its_interval_is_too_wide_to_show_its_fault():
    shares = {"flagged": {"value": 0.25}, "coverage_90": {"value": 1, "low": 1, "high": 1}}
    errors = np.where(np.arange(20) < 5, 9, 1)
    found = opening(errors, changes=np.zeros(20), colour_shift=0, old_shares=shares)
    assert found.headline.startswith("Choose by coverage")


def test_a_model_without_doubt_never_showed_the_slider():
    found = opening(np.ones(20), changes=np.zeros(20), old_shares={})
    assert found.headline.endswith("25% of photos get it instead of 0%.")


@pytest.mark.parametrize(
    ("change", "agreement", "conclusion"),
    [
        (1, 0.8, "the new one agrees better"),
        (1, 0.62, "Keep the old model"),
        (-1, 0.4, "the old one agrees better"),
        (-1, 0.62, "The new model is the steadier one"),
    ],
)
def test_steadiness_alone_does_not_choose_a_model_that_agrees_less(change, agreement, conclusion):
    pairs = pd.DataFrame({"old": 3.0, "new": 3.0 + change, "person": range(20), "band": "tan"})
    estimate = {"value": agreement, "low": agreement - 0.1, "high": agreement + 0.1}
    found = opened(pairs, estimate)
    assert conclusion in found.headline
    assert f"{agreement:.2f} for the new model and 0.60 for the old" in " ".join(found.reasons)
