import math

import numpy as np
import pytest

from toolkit.evaluation.requirements import judge
from toolkit.evaluation.scoring import Predictions, Truth, score
from toolkit.evaluation.summary import summarise
from toolkit.settings import Requirements
from toolkit_export.base.errors import InputError
from toolkit_export.bundle.verdict import EXIT_CODES, worst_status

LIGHT, DARK = [75.0, 8, 12], [30.0, 10, 14]


def exit_code(gates):
    return EXIT_CODES[worst_status(gates)]


def summary(lab, errors, sigma=1.0):
    lab = np.array(lab)
    covariance = sigma and np.tile(sigma**2 * np.eye(3), (len(lab), 1, 1))
    predictions = Predictions(lab + np.outer(errors, [1, 0, 0]), covariance)
    return summarise(score(Truth(lab, np.arange(len(lab))), predictions).photos)


@pytest.mark.parametrize(
    ("name", "value", "missed"),
    [("max_error", 2, 1.99), ("max_band_gap", 4, 3.99), ("min_coverage", 0.75, 0.76)],
)
def test_a_gate_passes_at_its_limit_and_fails_just_beyond(name, value, missed):
    measured = summary([LIGHT] * 15 + [DARK] * 5, [1] * 15 + [5] * 5)
    [met] = judge(measured, Requirements(**{name: value}))
    assert (met.status, met.value) == ("passed", value)
    [failed] = judge(measured, Requirements(**{name: missed}))
    assert (exit_code([met]), exit_code([failed])) == (0, 1)
    assert f"--{name.replace('_', '-')} {missed}: failed" in str(failed)


def test_the_gap_names_its_bands_and_those_with_nobody():
    [gate] = judge(summary([LIGHT, DARK] * 5, [1, 5] * 5), Requirements(max_band_gap=9))
    assert "5.00 (dark), 1.00 (very light)" in gate.detail
    assert "light (0), intermediate (0), tan (0), brown (0)" in gate.detail


@pytest.mark.parametrize("few", [1, 4])
def test_a_band_of_too_few_people_neither_passes_nor_fails_the_gap(few):
    limits, tan = Requirements(max_band_gap=1), [55.0, 10, 15]
    [alone] = judge(summary([LIGHT] * 9 + [DARK] * few, [1] * (9 + few)), limits)
    assert alone.status == "not run"
    [gate] = judge(summary([LIGHT, tan] * 5 + [DARK] * few, [1, 1.5] * 5 + [9] * few), limits)
    assert (gate.status, gate.value, f"dark ({few})" in gate.detail) == ("passed", 0.5, True)


@pytest.mark.parametrize("limits", [Requirements(max_band_gap=99), Requirements(min_coverage=0)])
def test_a_gate_that_cannot_be_measured_is_not_passed(limits):
    [gate] = judge(summary([DARK, DARK], [1, 1], sigma=None), limits)
    assert (exit_code([gate]), "not run" in str(gate)) == (3, True)


def test_a_failure_outranks_a_gate_that_was_not_run():
    gates = judge(summary([DARK, DARK], [1, 1]), Requirements(max_error=0.5, max_band_gap=9))
    assert exit_code(gates) == exit_code(gates[::-1]) == 1


@pytest.mark.parametrize(
    "limit",
    [{"max_error": math.nan}, {"max_error": math.inf}, {"max_band_gap": -1}, {"min_coverage": 90}],
)
def test_a_limit_that_means_nothing_is_refused(limit):
    with pytest.raises(InputError, match="Give a"):
        Requirements(**limit)
