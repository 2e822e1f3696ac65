"""Each gate, on outputs with one known fault."""

from dataclasses import astuple

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from toolkit.domain.contract import skin_contract
from toolkit.network.tail import Tail
from toolkit.shipping.limits import LIMITS
from toolkit.shipping.skin_gates import skin_gates

CASES = 200
SHADES = [(lightness, 11, 16) for lightness in range(30, 75, 3)]
CONTRACT = skin_contract(5.0, [str(shade) for shade in SHADES], SHADES)
RANDOM = np.random.default_rng(0)
LAB = RANDOM.uniform((30, 8, 12), (70, 14, 20), (CASES, 3))
SIGMA = RANDOM.uniform((4, 1, 1), (6, 2.5, 2.5), (CASES, 3))
ANGLES = RANDOM.uniform(-0.5, 0.5, (CASES, 3))


def outputs(lab=LAB, sigma=SIGMA, angles=ANGLES, threshold=5.0, offsets=()):
    made = Tail(1, threshold, SHADES, offsets)(
        *(torch.tensor(x).float() for x in (lab, sigma, angles))
    )
    return {name: values.double().numpy() for name, values in made.items()}


def failures(actual, level="int8", expected=None, labels=None):
    with np.errstate(all="ignore"):
        findings = skin_gates(CONTRACT, labels)(actual, expected or outputs(), level)
    return {f"{finding.output}: {finding.measure}" for finding in findings if not finding.passed}


def test_the_limits_are_the_published_ones():
    published = {
        "lab": [(0.001, 0.01, 0.02), (0.1, 0.3, 0.6), (0.3, 1, 2)],
        "bar": [(None, 0.01, 0.02), (None, 0.5, 1), (None, 1.25, 2.5)],
        "axis": [(0.01, None, 0.1), (0.5, None, 5), (2, None, 20)],
        "log_det": [(0.001, None, 0.01), (0.03, None, 0.3), (0.1, None, 1)],
        "probability": [(0.001, None, 0.01), (0.02, None, 0.1), (0.05, None, 0.25)],
        "flag_margin": [0.01, 0.1, 0.5],
        "tie": [0.001, 0.02, 0.1],
    }
    columns = [astuple(limits) for limits in LIMITS.values()]
    rows = dict(zip(vars(LIMITS["int8"]), map(list, zip(*columns, strict=True)), strict=True))
    assert {name: rows[name] for name in published} == published


@pytest.mark.parametrize(("level", "limit"), [("float32", 0.001), ("float16", 0.1), ("int8", 0.3)])
def test_a_colour_shift_passes_just_within_its_limit_and_fails_just_beyond(level, limit):
    assert failures(outputs(LAB + np.array([0, 0.9 * limit, 0])), level) == set()
    assert failures(outputs(LAB + np.array([0, 1.1 * limit, 0])), level) == {"lab: mean ΔE"}


def test_a_few_bad_cases_fail_although_the_mean_is_good():
    lab = LAB.copy()
    lab[:4, 1] += 1.1
    assert failures(outputs(lab)) == {"lab: 99th percentile ΔE"}


def in_one_case(values, change):
    changed = values.copy()
    changed[7] += change
    return changed


@pytest.mark.parametrize(("level", "limit"), [("float32", 0.02), ("float16", 0.6), ("int8", 2)])
def test_one_wrong_colour_fails_although_mean_and_percentile_are_good(level, limit):
    def shifted(share):
        found = failures(outputs(in_one_case(LAB, (0, share * limit, 0))), level)
        return {failure for failure in found if failure.startswith("lab")}

    assert shifted(0.9) == set()
    assert shifted(1.1) == {"lab: largest ΔE"}


def test_one_wrong_case_fails_every_other_measure_too():
    assert failures(outputs(angles=in_one_case(ANGLES, (0, 0, 1.3)))) >= {
        "axis: largest angle in degrees",
        "bar_lab: largest ΔE",
    }
    assert failures(outputs(sigma=in_one_case(SIGMA, SIGMA[7] * (0.8, 0, 0)))) >= {
        "log_det: largest difference",
        "covariance: largest relative difference",
    }
    good = outputs()
    lowered = good | {"shade_score": in_one_case(good["shade_score"], -3)}
    assert failures(lowered) == {"shade_score: largest relative departure from lab and Σ"}
    narrowed = good | {"covariance": in_one_case(good["covariance"], -good["covariance"][7] / 5)}
    assert "covariance: largest departure from log_det" in failures(narrowed)
    trusting = good | {"confidence": np.full((CASES, 1), 0.9)}
    doubting = good | {"confidence": in_one_case(trusting["confidence"], -0.3)}
    assert failures(doubting, expected=trusting) == {"confidence: largest difference"}


def test_rounding_one_narrow_covariance_to_half_precision_is_no_fault():
    sigma = SIGMA.copy()
    sigma[7] = 25, 0.25, 0.25
    expected = outputs(sigma=sigma)
    rounded = expected | {"covariance": np.float64(np.float16(expected["covariance"]))}
    assert abs(np.linalg.slogdet(rounded["covariance"][7])[1] - expected["log_det"][7, 0]) > 0.1
    assert failures(rounded, "float16", expected) == set()


def test_a_turned_axis_and_a_wider_covariance_fail():
    assert "axis: mean angle in degrees" in failures(outputs(angles=ANGLES + 0.04))
    assert "log_det: mean difference" in failures(outputs(sigma=SIGMA * 1.02))


def test_the_flag_is_held_to_the_contracts_curve():
    offsets = (35, -2), (50, 0), (65, 2)
    gates = skin_gates(
        skin_contract(5.0, CONTRACT.metadata["shade_names"], SHADES, offsets=offsets)
    )
    curved = outputs(offsets=offsets)
    assert all(finding.passed for finding in gates(curved, curved, "float32"))
    failed = [finding.output for finding in gates(outputs(), curved, "int8") if not finding.passed]
    assert failed == ["uncertain"] * 2


def test_a_bar_of_another_kind_than_the_contracts_fails():
    good = outputs()
    papers = good["lab"][:, None] + np.linspace(-2.5, 2.5, 11)[:, None] * good["axis"][:, None]
    assert failures(good | {"bar_lab": papers}) >= {
        "bar_lab: largest ΔE",
        "bar_lab: largest departure from lab, axis and σ",
    }


def test_a_moved_threshold_fails():
    found = failures(outputs(threshold=6.0))
    assert "uncertain: number of cases that differ away from the threshold" in found


def test_any_axis_in_a_tied_plane_passes_and_one_outside_it_fails():
    first, second = np.tile([(5, 4.98, 1), (4.98, 5, 1)], (CASES, 1, 1)).transpose(1, 0, 2)
    expected = outputs(sigma=first)
    assert failures(outputs(sigma=second), "float16", expected) == set()
    assert "axis: mean angle in degrees" in failures(outputs(sigma=second), "float32", expected)
    narrow = Rotation.from_euler("XYZ", ANGLES).as_matrix()[:, :, 2]
    assert "axis: mean angle in degrees" in failures(expected | {"axis": narrow}, "int8", expected)


@pytest.mark.parametrize("name", CONTRACT.output_names)
def test_no_output_can_be_wrong_alone(name):
    good = outputs()
    found = failures(good | {name: np.roll(good[name], 1, axis=0)})
    assert any(failure.startswith(f"{name}:") for failure in found)


def test_a_bias_against_one_band_fails_with_labels():
    dark = LAB[:, 0] < 38
    leaning = outputs(LAB + np.outer(dark, (0.6, 0, 0)))
    labels = LAB - (2, 0, 0)
    assert failures(leaning) == set()
    assert "lab: change in mean error, dark band," in failures(leaning, labels=labels)
