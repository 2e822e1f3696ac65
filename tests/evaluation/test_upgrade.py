import numpy as np
import pytest

from toolkit.data.shades import Shades
from toolkit.evaluation.results import ShadeChange
from toolkit.evaluation.scoring import Predictions, Truth, score
from toolkit.evaluation.upgrade import measure_upgrade

SHADES = Shades(("fair", "deep", "deeper"), np.array([[75.0, 8, 12], [34, 10, 14], [30, 10, 14]]))


def test_an_upgrade_shows_which_band_gains_and_whose_shade_changes():
    lab = np.repeat(SHADES.lab[[0, 2]], 15, axis=0)
    truth = Truth(lab, np.repeat(list("abcdefghij"), 3).astype(object))
    old_error = np.zeros(30)
    old_error[15:21] = [3, 3, 0, 3, 0, 0]  # most of f's photos, and one of g's
    old = score(truth, Predictions(lab + np.outer(old_error, [1, 0, 0])))
    upgrade = measure_upgrade("old", old, score(truth, Predictions(lab)), SHADES)
    light, dark = upgrade.bands.values()
    assert (light.delta_e_change.value, light.shade_changed.value) == (0, 0)
    assert (dark.delta_e_change.value, dark.shade_changed.value) == pytest.approx((-0.6, 0.2))
    assert upgrade.shade_changes == [ShadeChange(person="f", band="dark", old="deep", new="deeper")]


def test_a_small_steady_gain_is_told_from_the_spread_between_people():
    lab = np.tile([50.0, 10, 15], (40, 1))
    truth, error = Truth(lab, np.arange(40).astype(object)), np.linspace(1, 9, 40)
    old, new = (
        score(truth, Predictions(lab + np.outer(e, [1, 0, 0]))) for e in (error, error - 0.1)
    )
    change = measure_upgrade("old", old, new, None).overall.delta_e_change
    assert (change.low, change.high) == pytest.approx((-0.1, -0.1))
