from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import toolkit
from toolkit.data.shades import Shades

PREDICTION = SimpleNamespace(lab=(55, 10, 16), axis=(1, 0, 0), covariance=np.diag([16.0, 1, 1]))
SHADES = Shades(
    ("redder", "lighter", "darker"), np.array([(55, 12, 16), (59, 10, 16), (50, 10, 16)])
)


@pytest.mark.parametrize(("position", "first"), [(0, "lighter"), (-1, "darker")])
def test_shades_are_ranked_by_likelihood_around_the_slider(position, first):
    ranking = toolkit.rank(PREDICTION, SHADES, position)
    density = multivariate_normal((55 + 2.5 * position, 10, 16), PREDICTION.covariance).logpdf
    assert ranking.matches[0].name == first and not ranking.nothing_close
    np.testing.assert_allclose(
        [m.score for m in ranking.matches], np.sort(density(SHADES.lab))[::-1]
    )


def test_a_catalogue_without_the_persons_tone_says_so():
    assert toolkit.rank(PREDICTION, Shades(("ivory",), np.array([(80, 8, 14)]))).nothing_close
