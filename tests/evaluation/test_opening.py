import numpy as np
import pandas as pd
import pytest

from toolkit.evaluation.baselines import score_baselines
from toolkit.evaluation.paired import verdicts_by_band
from toolkit.evaluation.report.opening import FOR_WHOM, HOW_FAR, SHADE, SLIDER, open_evaluation
from toolkit.evaluation.requirements import judge
from toolkit.evaluation.results import Against, Evaluation
from toolkit.evaluation.scoring import Predictions, Truth, score
from toolkit.evaluation.summary import summarise
from toolkit.settings import Requirements

LAB = np.repeat([[75.0, 8, 12], [30, 10, 14], [55, 10, 15]], [10, 8, 2], axis=0)
SHADES = np.array([[lightness, 10, 14] for lightness in np.arange(20.0, 91, 2.5)])


def opened(pairs=None, basis="accuracy", agreement=None, limits=None, **accuracy):
    """The opening for 20 people. The old model, if there are `pairs`, has an agreement of 0.6."""
    old = {"old_model": "old", "old_may_have_seen_them": False, "old_agreement": {"value": 0.6}}
    verdict = None
    if pairs is not None:
        verdict = Against(**dict(verdicts_by_band(pairs)), **old, basis=basis, colour_shift=1)
    counts = {"people": 20, "photos": 40}
    steady = counts | {"pairs": 20, "repeat": None, "spread": None, "pair_coverage_90": None}
    result = Evaluation(
        model="new",
        verdict=verdict,
        consistency={"overall": steady, "bands": {}, "groups": {}},
        agreement={"studio": False, "overall": counts | {"agreement_l": agreement}, "groups": {}},
        gates=judge(None, limits or Requirements(), verdicts=verdict),
        **dict.fromkeys(["seen_people", "seen_photos", "photos_without_face"], 0),
        **accuracy,
    )
    return open_evaluation(result)


def opening(errors, shades=None, changes=None, limits=None):
    truth = Truth(LAB, np.arange(20).astype(object), shades=shades)
    mean, covariance = LAB + np.outer(errors, [1, 0, 0]), np.tile(9 * np.eye(3), (20, 1, 1))
    photos = score(truth, Predictions(mean, covariance, np.arange(20) < 5)).photos
    scored = score_baselines(truth, np.zeros((20, 3)), mean)
    baselines = {name: summarise(one.photos) for name, one in scored.items()}
    pairs = None if changes is None else photos.assign(old=9.0, new=9 + changes)
    return opened(pairs, limits=limits, summary=summarise(photos), baselines=baselines)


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
    ("light", "dark", "wobble", "headline", "reason", "step"),
    [
        (-1, -1, 0.1, "Better", "better for very light skin (-1.00) and dark", "Prefer the new"),
        (-5, 0.5, 0.1, "Better", "worse for dark skin (+0.50)", "no worse for dark skin"),
        (0.3, 0.3, 1, "Cannot tell", "more people would settle it", "for now"),
        (0.3, 0.3, 1, "Cannot tell", "with dark skin", "for now"),
        (0, 0, 0, "Cannot tell", "too small to matter", "Either model"),
        (0, 0.04, 0.03, "Cannot tell it", "dark skin, any difference is too small", "Either model"),
        (0, 0.11, 0.03, "Cannot tell it", "worse for dark skin (+0.11)", "no worse for dark skin"),
    ],
)
def test_the_verdict_leads_and_decides_the_first_step(light, dark, wobble, headline, reason, step):
    changes = np.repeat([light, dark, light], [10, 8, 2]) + wobble * np.tile([1, -1], 10)
    found = opening(np.ones(20), changes=changes)
    assert found.headline.startswith(headline)
    assert reason in " ".join(found.reasons) and step in found.steps[0]


def test_a_loss_too_small_for_a_verdict_still_fails_a_limit_below_it():
    found = opening(np.ones(20), changes=np.full(20, 0.08), limits=Requirements(no_worse_than=0.05))
    assert found.headline.startswith("Cannot tell it from old")
    assert "not passed --no-worse-than" in found.steps[0] and "or raise" in found.steps[1]


@pytest.mark.parametrize(
    ("change", "agreement", "step"),
    [
        (1, 0.8, "the new one agrees better"),
        (1, 0.62, "Keep the old model"),
        (-1, 0.4, "the old one agrees better"),
        (-1, 0.62, "The new model is the steadier one"),
    ],
)
def test_steadiness_alone_does_not_choose_a_model_that_agrees_less(change, agreement, step):
    pairs = pd.DataFrame({"old": 3.0, "new": 3.0 + change, "person": range(20), "band": "tan"})
    estimate = {"value": agreement, "low": agreement - 0.1, "high": agreement + 0.1}
    found = opened(pairs, "consistency", estimate)
    assert step in found.steps[0]
    assert f"{agreement:.2f} for the new model and 0.60 for the old" in " ".join(found.reasons)
