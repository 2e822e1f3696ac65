import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.verdicts import verdict_rates, with_readings, without_readings
from toolkit.evaluation.paired import paired_difference, verdicts_by_band


@pytest.mark.parametrize("people", [15, 30])
@pytest.mark.parametrize("study", [with_readings, without_readings])
def test_equal_models_seldom_get_a_verdict_anywhere(study, people):
    overall, anywhere = verdict_rates(study, people, studies=300)
    assert 0.02 <= overall <= 0.08 and anywhere <= 0.1


def test_a_real_gain_is_usually_found():
    found = [with_readings(np.random.default_rng(seed), 30, gain=1) for seed in range(50)]
    assert np.mean([one.overall.verdict == "better" for one in found]) >= 0.7


def test_the_interval_is_that_of_scipys_exact_permutation_test():
    gains = np.random.default_rng(0).normal(0.5, 1, 11)
    change = paired_difference(np.zeros(11), gains, range(11)).change

    def p(shift):
        test = stats.permutation_test((gains - shift,), np.mean, permutation_type="samples")
        return test.pvalue

    assert p(change.low - 1e-6) <= 0.05 < p(change.low + 1e-6)
    assert p(change.high + 1e-6) <= 0.05 < p(change.high - 1e-6)


def test_more_photos_of_the_same_people_are_no_more_evidence():
    gains = np.random.default_rng(0).normal(0.3, 1, 20)
    once = paired_difference(np.zeros(20), gains, range(20))
    often = paired_difference(np.zeros(1000), gains.repeat(50), np.arange(20).repeat(50))
    assert dict(often.change) == pytest.approx(dict(once.change))


@pytest.mark.parametrize(
    ("people", "change", "verdict"),
    [(6, -1, "better"), (6, 1, "worse"), (5, -9, "cannot tell"), (99, 0.01, "cannot tell")],
)
def test_a_verdict_takes_six_people_and_a_difference_that_matters(people, change, verdict):
    old = np.linspace(10, 19, people)
    assert paired_difference(old, old + change, range(people)).verdict == verdict


def test_a_band_that_loses_shows_behind_an_overall_gain():
    photos = pd.DataFrame({"old": 5.0, "person": range(42)})
    photos["band"] = np.repeat(["light", "dark", "tan"], [32, 8, 2])
    photos["new"] = 5 + np.repeat([-2, 1, 3], [32, 8, 2]) + np.sin(np.arange(42)) / 2
    found = verdicts_by_band(photos)
    assert found.overall.verdict == "better"
    assert {band: (one.verdict, one.more_people > 0) for band, one in found.bands.items()} == {
        "light": ("better", False),
        "dark": ("worse", False),
        "tan": ("cannot tell", True),
    }


def test_the_people_asked_for_usually_settle_it():
    random = np.random.default_rng(0)
    first = stats.norm.ppf((np.arange(15) + 0.5) / 15, -0.3, 1)
    found = paired_difference(np.zeros(15), first, range(15))
    assert found.verdict == "cannot tell"
    people = 15 + found.more_people
    again = [random.normal(-0.3, 1, people) for _ in range(100)]
    settled = [paired_difference(0 * one, one, range(people)).verdict == "better" for one in again]
    assert 0.7 <= np.mean(settled) <= 0.92
