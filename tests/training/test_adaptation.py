from dataclasses import replace

import numpy as np
import pytest

from toolkit.domain.colour import decode, encode
from toolkit.network.checkpoint import load_checkpoint
from toolkit.training.adaptation import (
    Lesson,
    lighter_of,
    map_to_instrument,
    tune_head,
    wobble_of,
)

OFFSET = np.array([-9.0, 1, 2])


@pytest.fixture(scope="module")
def network():
    return load_checkpoint().network


def lesson_of(network, pictures, copies=1):
    """Each photo is a person, whose reading is the answer."""
    features = network.features(pictures).repeat(copies, 1)
    answers, people = network.gaussians(features)[0], np.arange(len(features)).astype(object)
    features = features.double().numpy()
    return Lesson(features, answers, answers, people, features[:0])


def changed(lesson, change):
    return lesson.answers + lesson.features @ change[0].T + change[1]


def test_the_map_finds_an_instrument_and_never_narrows_lightness(network, drawn):
    lesson = lesson_of(network, drawn[0], 10)
    wide = replace(lesson, lab=lesson.lab * (1.2, 1, 1) + OFFSET)
    mapped = changed(wide, map_to_instrument(network.head, wide))
    np.testing.assert_allclose(mapped, wide.lab, atol=0.1)
    narrow = replace(lesson, lab=lesson.lab * (0.5, 1, 1))
    mapped = changed(narrow, map_to_instrument(network.head, narrow))
    assert mapped[:, 0].std() == pytest.approx(lesson.answers[:, 0].std(), rel=0.01)


def test_a_tuned_head_does_not_learn_one_studios_exposure(network, in_memory, drawn):
    pictures, lab = drawn
    lesson = replace(lesson_of(network, pictures), lab=lab)
    dimmed = lesson_of(network, encode(0.35 * decode(pictures / 255)))
    wobble = wobble_of(network, in_memory(pictures, lab, "a"), network.features(pictures), seed=0)

    def shift_when_dimmed(guard):
        """How much further a dim photo moves the answer than it did before the study."""
        change = tune_head(network.head, lesson, guard * wobble)
        before, after = lesson.answers, changed(lesson, change)
        assert (
            np.linalg.norm(after - lab, axis=1).mean() < np.linalg.norm(before - lab, axis=1).mean()
        )
        return (after - changed(dimmed, change) - before + dimmed.answers)[:, 0].mean()

    assert shift_when_dimmed(guard=1) < 1.5 and shift_when_dimmed(guard=0) > 2


@pytest.mark.parametrize("step", ["affine", "head"])
def test_a_study_does_not_draw_dark_and_light_together_in_earlier_photos(
    step, network, in_memory, drawn
):
    """In the study, the readings follow the answer's b* and owe nothing to its L*."""
    earlier, study = lesson_of(network, drawn[0][40:]), lesson_of(network, drawn[0][:40], 10)
    lighter = lighter_of(network, in_memory(drawn[0][40:], drawn[1][40:], "a"))
    answers, lab = study.answers, study.answers.copy()
    by_lightness = np.polyval(np.polyfit(answers[:, 0], answers[:, 2], 1), answers[:, 0])
    lab[:, 0] = 55 + 5 * (answers[:, 2] - by_lightness)

    def slope_in_earlier_photos(**remembered):
        lesson = replace(study, lab=lab, **remembered)
        if step == "affine":
            change = map_to_instrument(network.head, lesson)
        else:
            change = tune_head(network.head, lesson, np.zeros([len(lighter)] * 2))
        assert (changed(lesson, change) - lab)[:, 0].std() < (answers - lab)[:, 0].std()
        return np.polyfit(earlier.answers[:, 0], changed(earlier, change)[:, 0], 1)[0]

    assert slope_in_earlier_photos() < 0.5
    assert slope_in_earlier_photos(lighter=np.array([lighter])) == pytest.approx(1, abs=1e-3)
