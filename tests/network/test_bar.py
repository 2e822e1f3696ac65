"""The colour bar's shape. test_tail.py holds the graph to the same bar."""

import numpy as np
import pytest
from numpy.linalg import norm

from toolkit.data.shades import read_shades
from toolkit.domain.bands import band_of
from toolkit.domain.bar import bar_length_of, colour_bar, within_skin
from toolkit.domain.contract import skin_contract
from toolkit.domain.prediction import skin_colour
from toolkit.simulator.people import archive
from toolkit_export.base.errors import InputError

PEOPLE = np.array([person.lab for person in archive()])
RANDOM = np.random.default_rng(0)
AXES = RANDOM.normal((1, 0, 0), 0.4, PEOPLE.shape)
AXES /= norm(AXES, axis=1, keepdims=True) * np.sign(AXES[:, :1])
SIGMA = RANDOM.uniform(0.5, 12, len(PEOPLE))


def outside(lab):
    return norm(within_skin(lab) - lab, axis=-1)


def test_the_limits_hold_the_measured_people_and_the_shades_and_little_else(shades):
    inside, bands = outside(PEOPLE) == 0, band_of(PEOPLE)
    assert inside.mean() > 0.985
    assert all(inside[bands == band].mean() > 0.95 for band in np.unique(bands))
    assert not outside(read_shades(shades).lab).any()
    not_skin = np.array([(30.0, 11, 17), (85, 8, 12), (18, 6, 6), (60, 0, 0), (55, 12, 35)])
    assert outside(not_skin).min() > 7


def test_the_bar_spans_two_sigma_each_way_and_never_less_than_the_papers():
    lab, axis = np.array([57.0, 12, 17]), np.array([0.96, 0, -0.28])
    for sigma, half in (0.3, 2.5), (1.25, 2.5), (5, 10):
        straight = lab + np.linspace(-half, half, 11)[:, None] * axis
        np.testing.assert_allclose(colour_bar(lab, axis, sigma), straight)


def test_the_bar_keeps_to_skins_colours_wherever_the_papers_does():
    papers = outside(colour_bar(PEOPLE, AXES, SIGMA, 5)).max(axis=1)
    assert (papers == 0).mean() > 0.9
    beyond = outside(colour_bar(PEOPLE, AXES, SIGMA))[papers == 0]
    assert beyond[:, [0, -1]].max() < 1e-9
    # A straight half can cut the corner that the lower limits make.
    assert (beyond < 1).mean() > 0.99 and beyond.max() < 3


@pytest.mark.parametrize("shift", [(0, 0, 0), (30, 0, 0), (-35, 0, 0), (0, -20, 20)])
def test_every_step_moves_the_colour_even_outside_the_limits(shift):
    bar = colour_bar(PEOPLE + shift, AXES, SIGMA)
    np.testing.assert_array_equal(bar[:, 5], PEOPLE + shift)
    steps = np.diff(bar, axis=1)
    assert (steps[..., 0] >= 0).all() and norm(steps, axis=2).min() > 0.25


def test_a_small_change_in_the_answer_is_a_small_change_in_the_bar():
    moved = colour_bar(PEOPLE + 0.01, AXES, SIGMA + 0.01) - colour_bar(PEOPLE, AXES, SIGMA)
    assert norm(moved, axis=2).max() < 0.1


def test_the_contract_says_which_bar_an_answer_gets():
    released = skin_contract(5).model_copy(update={"metadata": {"threshold": 5}})
    contracts = skin_contract(5), skin_contract(5, bar_length=8), released
    assert [bar_length_of(contract) for contract in contracts] == [None, 8, 5]
    gaussian = np.array([56.0, 12, 17]), np.diag([25.0, 1, 1])
    ends = [skin_colour(*gaussian, contract).bar_lab[0, 0] for contract in contracts]
    assert ends == pytest.approx([46, 52, 53.5])


@pytest.mark.parametrize("length", [0, -5, 1e9, float("nan")])
def test_a_senseless_length_is_refused(length):
    with pytest.raises(InputError, match=r"--bar-length is .* from 1 to 50"):
        skin_contract(5, bar_length=length)
