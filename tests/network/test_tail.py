"""The fused post-processing against the textbook, in float64."""

import colour
import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.stats import multivariate_normal

from toolkit.domain.bar import colour_bar
from toolkit.network.tail import Tail

BETA, THRESHOLD = 1.7, 6.0
SHADES = np.array([(30, 8, 9), (45, 11, 17), (62, 12, 15), (92, 3, 12)], float)
OFFSETS = (30, -2.5), (41, 0.5), (55, 1.5), (68, -1)
TAIL = Tail(BETA, THRESHOLD, SHADES, OFFSETS)
FIXED = Tail(BETA, THRESHOLD, bar_length=5)


def triple(*ranges):
    return st.tuples(*(st.floats(low, high, width=32) for low, high in ranges))


sigma_values = st.floats(2**-7, 50, width=32) | st.sampled_from([0.125, 2.0, 5.0])  # ties too


def run(lab, sigma, angles, tail=TAIL, dtype=torch.float32):
    outputs = tail(*(torch.tensor([values], dtype=dtype) for values in (lab, sigma, angles)))
    return {name: values[0].double().numpy() for name, values in outputs.items()}


def srgb(lab):
    return colour.XYZ_to_sRGB(colour.Lab_to_XYZ(lab)).clip(0, 1)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    lab=triple((-10, 120), (-130, 130), (-130, 130)) | triple((25, 75), (3, 20), (3, 28)),
    sigma=st.tuples(sigma_values, sigma_values, sigma_values),
    angles=triple(*[(-4, 4)] * 3),
)
@example((55, 10, 16), (3, 3, 3), (0.3, -0.2, 0.7))
@example((55, 10, 16), (1, 3, 3), (0, 0, 0))
@example((55, 10, 16), (3, 1, 3), (0.5, 0.5, 2))
@example((0, 0, 0), (0.01, 0.01, 0.01), (0, 0, 0))
def test_every_output_is_the_textbooks(lab, sigma, angles):
    got, fixed = run(lab, sigma, angles), run(lab, sigma, angles, FIXED)
    sigma = np.maximum(np.sqrt(BETA) * np.array(sigma), 0.25)
    turn = Rotation.from_euler("XYZ", angles).as_matrix()
    covariance = turn @ np.diag(sigma**2) @ turn.T
    largest, log_det = np.linalg.eigvalsh(covariance)[-1], np.linalg.slogdet(covariance).logabsdet

    np.testing.assert_allclose(got["lab"], lab, atol=1e-5)
    np.testing.assert_allclose(got["srgb"], srgb(np.array(lab)), atol=2e-4)
    np.testing.assert_allclose(got["covariance"], covariance, atol=1e-5 * largest)
    np.testing.assert_allclose(got["log_det"], log_det, atol=1e-4)
    np.testing.assert_allclose(got["det"], min(np.exp(log_det), 60_000), rtol=1e-4)
    threshold = THRESHOLD + np.interp(lab[0], *zip(*OFFSETS, strict=True))
    assert got["uncertain"] == (log_det > threshold) or abs(log_det - threshold) < 1e-4

    axis = got["axis"]
    assert np.linalg.norm(axis) == pytest.approx(1, abs=1e-5)
    assert axis[0] >= 0
    np.testing.assert_allclose(covariance @ axis, largest * axis, atol=1e-4 * largest)
    papers = np.array(lab) + np.linspace(-2.5, 2.5, 11)[:, None] * axis
    np.testing.assert_allclose(fixed["bar_lab"], papers, atol=1e-4)
    assert (got["bar_lab"][5] == got["lab"]).all()
    bar = colour_bar(np.array(lab), axis, np.sqrt(largest))
    np.testing.assert_allclose(got["bar_lab"], bar, atol=1e-4)
    np.testing.assert_allclose(got["bar_srgb"], srgb(bar), atol=2e-4)

    density = multivariate_normal(lab, covariance).logpdf(SHADES)
    np.testing.assert_allclose(got["shade_score"], density.clip(-60_000), rtol=1e-3, atol=1e-3)


def test_the_flag_is_exactly_zero_or_one_next_to_the_threshold():
    log_det = float(run((55, 10, 16), (2, 2, 2), (0, 0, 0))["log_det"][0])
    flags = [
        run((55, 10, 16), (2, 2, 2), (0, 0, 0), Tail(BETA, log_det + step))["uncertain"][0]
        for step in (-1e-5, 0, 1e-5)
    ]
    assert flags == [1, 0, 0]


@pytest.mark.parametrize("sigma", [(0.01,) * 3, (50,) * 3, (50, 0.01, 0.01)])
def test_half_precision_stays_finite_with_a_shade_100_away(sigma):
    shades = [(20, 10, 10), (22, 10, 10), (100, 70, 10)]
    got = run((20, 10, 10), sigma, (0.1, 0.2, 0.3), Tail(1, 6, shades).half(), torch.float16)
    assert all(np.isfinite(values).all() for values in got.values())
    assert got["shade_score"].argmin() == 2
