"""Faces of one hue, so that brightness is the only cue there could be."""

import colour
import numpy as np
import pytest

from toolkit.training.fitting import fit
from toolkit.training.plan import Plan
from toolkit.training.recipes import Recipe


@pytest.fixture
def study(in_memory):
    rng = np.random.default_rng(0)

    def photograph(name, count, controlled):
        lightness = rng.uniform(35, 65, count)
        lab = np.c_[lightness, rng.normal((11, 16), 1, (count, 2))]
        seen = lightness if controlled else rng.permutation(lightness)
        linear = colour.luminance(seen)[:, None] / 100 * (1.5, 0.9, 0.7)
        levels = np.uint8(255 * colour.cctf_encoding(linear))
        return in_memory(np.tile(levels[:, None, None], (1, 128, 128, 1)), lab, name)

    def run(training_light, held_out_light):
        training, held_out = (
            photograph("a", 128, training_light),
            photograph("b", 60, held_out_light),
        )
        model = fit(training, held_out, Plan(Recipe(epochs=3)))
        fresh = photograph("c", 60, held_out_light)
        error = np.abs(model.gaussians(fresh.pictures)[0] - fresh.lab)[:, 0].mean()
        return model.info.provenance.reads_exposure, error

    return run


def test_controlled_light_is_used(study):
    used, error = study(training_light=True, held_out_light=True)
    assert used and error < 2  # a constant errs by 7.5


def test_a_cue_that_fails_other_people_is_not(study):
    used, error = study(training_light=True, held_out_light=False)
    assert not used and error < 9  # reading brightness errs by 10
