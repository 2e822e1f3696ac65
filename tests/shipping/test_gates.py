"""Each gate, on outputs with one known fault."""

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from toolkit.models.tail import Tail
from toolkit.shipping.contract import skin_contract
from toolkit.shipping.gates import skin_gates
from toolkit.shipping.limits import LIMITS

CASES = 200
SHADES = [(lightness, 11, 16) for lightness in range(30, 75, 3)]
CONTRACT = skin_contract(5.0, [str(shade) for shade in SHADES], SHADES)
RANDOM = np.random.default_rng(0)
LAB = RANDOM.uniform((30, 8, 12), (70, 14, 20), (CASES, 3))
SIGMA = RANDOM.uniform((4, 1, 1), (6, 2.5, 2.5), (CASES, 3))
ANGLES = RANDOM.uniform(-0.5, 0.5, (CASES, 3))


def outputs(lab=LAB, sigma=SIGMA, angles=ANGLES, threshold=5.0):
    made = Tail(1, threshold, SHADES)(*(torch.tensor(x).float() for x in (lab, sigma, angles)))
    return {name: values.double().numpy() for name, values in made.items()}


def failures(actual, level="int8", expected=None, labels=None):
    with np.errstate(all="ignore"):
        findings = skin_gates(CONTRACT, labels)(actual, expected or outputs(), level)
    return {f"{finding.output}: {finding.measure}" for finding in findings if not finding.passed}


def test_the_limits_are_the_published_ones():
    published = {
        "float32": (0.001, 0.01, 0.01, 0.01, 0.001, 0.01, 0.001),
        "float16": (0.1, 0.3, 0.5, 0.5, 0.03, 0.1, 0.02),
        "int8": (0.3, 1.0, 1.25, 2, 0.1, 0.5, 0.1),
    }
    assert {
        level: tuple(vars(limits).values())[:7] for level, limits in LIMITS.items()
    } == published


@pytest.mark.parametrize(("level", "limit"), [("float32", 0.001), ("float16", 0.1), ("int8", 0.3)])
def test_a_colour_shift_passes_just_within_its_limit_and_fails_just_beyond(level, limit):
    assert failures(outputs(LAB + np.array([0, 0.9 * limit, 0])), level) == set()
    assert failures(outputs(LAB + np.array([0, 1.1 * limit, 0])), level) == {"lab: mean ΔE"}


def test_a_few_bad_cases_fail_although_the_mean_is_good():
    lab = LAB.copy()
    lab[:4, 1] += 1.1
    assert failures(outputs(lab)) == {"lab: 99th percentile ΔE"}


def test_a_turned_axis_and_a_wider_covariance_fail():
    assert "axis: mean angle in degrees" in failures(outputs(angles=ANGLES + 0.04))
    assert "log_det: mean difference" in failures(outputs(sigma=SIGMA * 1.02))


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
