from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import toolkit
from toolkit.data.shades import Shades, read_shades
from toolkit.domain.bar import colour_bar
from toolkit.sdk.web_package import listed

# The axes of deep skin run from straight down in L* to along the line that skin follows.
AXES = [(1, 0, 0), (0.92, 0.07, 0.39), (0.87, 0.15, 0.47), (0.76, 0.25, 0.59)]
SHADES = Shades(
    ("redder", "lighter", "darker"), np.array([(55, 12, 16), (59, 10, 16), (50, 10, 16)])
)


def answer(lab, sigma, axis=(1, 0, 0)):
    axis = np.array(axis) / np.linalg.norm(axis)
    covariance = np.eye(3) + (sigma**2 - 1) * np.outer(axis, axis)
    bar = colour_bar(np.array(lab, float), axis, sigma)
    return SimpleNamespace(bar_lab=bar, covariance=covariance)


@pytest.fixture(scope="module")
def catalogue(shades):
    return read_shades(shades)


@pytest.mark.parametrize(("position", "first"), [(0, "redder"), (-0.55, "darker"), (1, "lighter")])
def test_the_nearest_shade_is_first_and_each_keeps_its_likelihood(position, first):
    ranking = toolkit.rank(answer((55, 10, 16), 4), SHADES, position)
    assert ranking.lab == pytest.approx((55 + 8 * position, 10, 16))
    assert ranking.matches[0].name == first and not ranking.nothing_close
    density = multivariate_normal(ranking.lab, np.diag([16, 1, 1])).logpdf(SHADES.lab)
    assert [m.score for m in ranking.matches] == pytest.approx(
        [density[m.index] for m in ranking.matches]
    )


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize("lab", [(34, 9, 10.5), (42, 11, 16.4), (50, 12, 19), (62, 11, 16)])
def test_the_first_match_is_the_swatchs_and_moves_a_shade_at_a_time(catalogue, lab, axis):
    depths = []
    for position in np.linspace(-1, 1, 21):
        ranking = toolkit.rank(answer(lab, 7, axis), catalogue, position)
        nearest = np.linalg.norm(catalogue.lab - ranking.lab, axis=1).argmin()
        assert ranking.matches[0].index == nearest
        depths.append(int(ranking.matches[0].name[-2:]))
    assert set(np.diff(depths)) == {0, -1}


@pytest.mark.parametrize("axis", AXES)
def test_a_shopper_who_is_read_too_light_reaches_the_deepest_shades(catalogue, axis):
    best = toolkit.rank(answer((42, 11, 16.4), 6, axis), catalogue, -1).matches[0]
    assert best.name.endswith("13") and best.close


def test_the_neighbours_are_the_next_undertones_at_the_same_depth(catalogue):
    tones = [None, "Cool", "Neutral", "Warm", None]
    nameless = Shades(tuple(map(str, range(len(catalogue.names)))), catalogue.lab)
    for name, lab in zip(catalogue.names, catalogue.lab, strict=True):
        ranking, (tone, depth) = toolkit.rank(answer(lab, 5), nameless), name.split()
        for match, step in (ranking.cooler, -1), (ranking.warmer, 1):
            other = tones[tones.index(tone) + step]
            assert (match and catalogue.names[match.index]) == (other and f"{other} {depth}")


def test_a_catalogue_without_the_persons_tone_says_so():
    ranking = toolkit.rank(answer((55, 10, 16), 4), Shades(("ivory",), np.array([(80, 8, 14)])))
    assert ranking.nothing_close and ranking.warmer is None and ranking.cooler is None


def test_a_catalogues_other_columns_stay_text_beside_their_shades(tmp_path):
    rows = "SKU,Shade,L*,a*,b*,Note,360nm,", "007,Sand,60,10,15,=1+1,3,", "1e3,Cocoa,35,10,12,,4,"
    (tmp_path / "s.csv").write_text("\n".join([*rows[:2], *rows[1:]]))
    shades = read_shades(tmp_path / "s.csv")
    cocoa, sand = toolkit.rank(answer((36, 10, 12), 2), shades).matches
    assert cocoa.columns == {"SKU": "1e3", "Note": ""}
    assert sand.columns == {"SKU": "007", "Note": "=1+1"}
    assert listed(shades.names, shades.lab, shades.columns)[0]["columns"] == sand.columns
