import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from toolkit.domain.bands import BANDS
from toolkit.domain.figures import Summary
from toolkit.evaluation.scoring import Predictions, Truth, score
from toolkit.evaluation.summary import SMALL_GROUPS, summarise

SIGMA = np.array([4, 1.5, 2])


def summary_of(lab, mean, covariance, uncertain, people, groups=None):
    scored = score(Truth(lab, people, groups), Predictions(mean, covariance, uncertain))
    return summarise(scored.photos)


@pytest.fixture(scope="module")
def photos():
    """Light and dark people, with errors drawn from the covariance that is predicted."""
    random = np.random.default_rng(0)
    lab = np.repeat([[75.0, 8, 12], [30, 10, 14]], 2000, axis=0)
    return {
        "lab": lab,
        "mean": lab + random.normal(size=lab.shape) * SIGMA,
        "covariance": np.tile(np.diag(SIGMA**2), (len(lab), 1, 1)),
        "uncertain": lab[:, 0] < 50,
        "people": [f"person-{index // 4}" for index in range(len(lab))],
    }


def test_a_calibrated_model_gets_the_figures_of_theory(photos):
    overall = summary_of(**photos).overall
    entropy = stats.multivariate_normal(cov=np.diag(SIGMA**2)).entropy()
    assert (overall.photos, overall.people) == (4000, 1000)
    assert overall.log_likelihood.value == pytest.approx(-entropy, abs=0.06)
    assert overall.coverage_50.value == pytest.approx(0.5, abs=0.025)
    assert overall.coverage_90.value == pytest.approx(0.9, abs=0.015)
    assert overall.angle.value == pytest.approx(41, abs=1.5)
    assert overall.auc.value == 0.5


def test_bands_follow_the_measured_colour(photos):
    bands = summary_of(**photos | {"mean": photos["lab"] - [20, 0, 0]}).bands
    assert list(bands) == [BANDS[0], BANDS[-1]]
    assert [scores.flagged.value for scores in bands.values()] == [0, 1]
    assert [scores.lightness_bias.value for scores in bands.values()] == [-20, -20]


def test_a_model_without_uncertainty_has_only_colour_errors(photos):
    summary = summary_of(**photos | {"covariance": None, "uncertain": None})
    given = set(summary.overall.model_dump(exclude_none=True))
    assert given == {"photos", "people", "delta_e", "delta_e2000", "lightness_bias"}
    assert Summary.model_validate_json(summary.model_dump_json()) == summary


def test_a_group_that_could_name_a_person_is_pooled(photos):
    groups = photos["people"][:8] + [""] * 4 + [None] * 4 + ["clinic"] * 3984
    summary = summary_of(**photos, groups=groups)
    assert {name: scores.people for name, scores in summary.groups.items()} == {
        SMALL_GROUPS: 2,
        "clinic": 996,
    }
    assert "person-" not in summary.model_dump_json()


def test_reading_a_summary_needs_neither_torch_nor_matplotlib():
    code = (
        "import sys, toolkit.evaluation.summary; print({'torch', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
