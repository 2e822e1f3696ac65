import numpy as np
import pytest
from scipy import stats
from scipy.spatial.transform import Rotation

from toolkit.domain.bar import colour_at, colour_bar
from toolkit.evaluation import metrics


def rotated(sigmas, seed=0):
    sigmas = np.atleast_2d(sigmas).astype(float)
    turn = Rotation.random(len(sigmas), rng=seed).as_matrix()
    return (turn * sigmas[:, None] ** 2) @ turn.transpose(0, 2, 1), turn


def test_ciede2000_gives_sharmas_published_values():
    first = np.array([[50, 2.6772, -79.7751], [50, 2.5, 0], [60.2574, -34.0099, 36.2677]])
    second = np.array([[50, 0, -82.7485], [73, 25, -18], [60.4626, -34.1751, 39.4387]])
    assert metrics.delta_e2000(first, second) == pytest.approx([2.0425, 27.1492, 1.2644], abs=1e-4)


def test_log_density_is_scipys():
    random = np.random.default_rng(0)
    covariance, _ = rotated(random.uniform(0.25, 20, (30, 3)))
    error = random.normal(0, 4, (30, 3))
    expected = [
        stats.multivariate_normal(cov=c).logpdf(e) for e, c in zip(error, covariance, strict=True)
    ]
    assert metrics.log_density(error, covariance) == pytest.approx(expected)


@pytest.mark.parametrize(
    "sigma", [(4, 1.5, 2), (0.25, 0.25, 50), (0.3, 0.6, 1.2), (0.01, 0.02, 1), (0.25, 5, 5)]
)
def test_equation_10_agrees_with_monte_carlo(sigma):
    covariance, _ = rotated(sigma)
    draws = np.random.default_rng(1).multivariate_normal(np.zeros(3), covariance[0], 500_000)
    expected = (np.linalg.norm(draws, axis=1) < 1).mean()
    noise = np.sqrt(expected * (1 - expected) / len(draws))
    assert metrics.probability_within(covariance)[0] == pytest.approx(expected, abs=4 * noise)


def test_equation_10_is_chi_squared_for_a_sphere_of_any_size():
    sigma = np.geomspace(0.01, 50, 5000)
    covariance = sigma[:, None, None] ** 2 * np.eye(3)
    expected = stats.chi2.cdf(1 / sigma**2, 3)
    assert metrics.probability_within(covariance) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("mass", [0.5, 0.9, 0.95])
def test_an_ellipsoid_holds_its_share_of_true_errors(mass):
    covariance, _ = rotated((4, 1.5, 2))
    error = np.random.default_rng(2).multivariate_normal(np.zeros(3), covariance[0], 40_000)
    assert metrics.inside_ellipsoid(error, covariance, mass).mean() == pytest.approx(mass, abs=0.01)


def test_the_axis_is_the_widest_direction_and_points_lighter():
    covariance, turn = rotated([(1, 5, 2)] * 20)
    axis = metrics.main_axis(covariance)
    assert axis == pytest.approx(turn[:, :, 1] * np.sign(turn[:, :1, 1]))


def test_an_isotropic_model_has_no_axis():
    assert metrics.main_axis(rotated([(2, 2, 2), (3, 3, 3)])[0]) is None


def test_the_angle_error_ignores_sign():
    error = np.array([[2.0, 0, 0], [-2, 0, 0], [0, 3, 0], [-1, 1, 0], [1, 0, 3**0.5]])
    assert metrics.angle_error(error, np.array([[1.0, 0, 0]])) == pytest.approx([0, 0, 90, 45, 60])


@pytest.mark.parametrize("length", [None, 5])
def test_the_bar_error_is_that_of_the_sliders_best_position(length):
    random = np.random.default_rng(3)
    lab, mean = random.normal((45, 11, 16), (8, 2, 2), (2, 20, 3))
    bars = colour_bar(mean, Rotation.random(20, rng=3).as_matrix()[:, 0], 6, length)
    stops = np.array([[colour_at(bar, at) for bar in bars] for at in np.linspace(-1, 1, 501)])
    searched = np.linalg.norm(lab - stops, axis=2).min(axis=0)
    assert metrics.bar_error(lab, bars) == pytest.approx(searched, abs=0.005)


@pytest.mark.parametrize(
    ("lightness", "lab", "reaches"),
    [
        (55, (64, 15, 20), True),
        (55, (65.4, 11, 17), True),
        (55, (66, 11, 17), False),
        (55, (44, 15, 22), False),
        (36, (25.5, 5, 4), True),  # past the bar's end, which has bent towards it
        (36, (23, 11, 17), False),
    ],
)
def test_the_slider_reaches_what_lies_beside_it_and_not_beyond(lightness, lab, reaches):
    axis = np.array([[1.0, 0, 0]])
    mean = np.array([(lightness, 11, 17 if lightness > 50 else 13)], float)
    assert metrics.bar_reaches(np.array([lab]), colour_bar(mean, axis, 5), axis) == reaches


def test_shade_ranks_are_scipys_with_ties_shared():
    random = np.random.default_rng(4)
    shades = np.tile(random.normal(50, 6, (10, 3)), (2, 1))[:15]
    mean, best = random.normal(50, 6, (25, 3)), random.integers(15, size=25)
    covariance, _ = rotated(random.uniform(1, 8, (25, 3)))
    density = np.array(
        [
            stats.multivariate_normal(m, c).logpdf(shades)
            for m, c in zip(mean, covariance, strict=True)
        ]
    )
    distance = np.linalg.norm(shades - mean[:, None], axis=2)
    for given, cost in [(covariance, -density.round(9)), (None, distance)]:
        expected = stats.rankdata(cost, axis=1)[np.arange(25), best]
        assert metrics.shade_rank(mean, given, shades, best) == pytest.approx(expected)
        if given is None:
            assert (metrics.nearest_shade(mean, shades) == cost.argmin(axis=1)).all()


def test_the_recall_curve_keeps_the_surest_photos_first():
    delta_e, recall = np.array([8.0, 1, 3, 4]), np.array([0.25, 0.5, 0.75, 1])
    curve = metrics.error_against_recall(delta_e, np.array([9.0, 0, 1, 2]), recall)
    assert curve == pytest.approx([1, 2, 8 / 3, 4])
    assert metrics.error_against_recall(delta_e, np.zeros(4), recall) == pytest.approx([4] * 4)
