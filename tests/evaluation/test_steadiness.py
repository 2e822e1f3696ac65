import numpy as np
import pytest

from toolkit.evaluation.requirements import judge
from toolkit.evaluation.steadiness import compare_steadiness
from toolkit.settings import Requirements
from toolkit_export.base.errors import InputError

PEOPLE = np.arange(30).repeat(4).astype(object)
CENTRE = np.array([58.0, 12, 16])
_RANDOM = np.random.default_rng(0)
SKIN = _RANDOM.normal(0, [7, 2, 2], (30, 3)).repeat(4, axis=0)
NOISE, OTHER_NOISE = _RANDOM.normal(0, 1.5, (2, 120, 3))
OLD = SKIN + NOISE


@pytest.mark.parametrize(
    ("new", "verdict", "status"),
    [
        pytest.param(SKIN + OTHER_NOISE / 2, "better", "passed", id="steadier"),
        pytest.param(SKIN + OTHER_NOISE * 2, "worse", "failed", id="noisier"),
        pytest.param(OLD + 5, "cannot tell", "passed", id="shifted"),
        pytest.param(OLD * 0.8, "cannot tell", "passed", id="shrunk a little"),
        pytest.param(SKIN * 0.4, "cannot tell", "not run", id="steady and shrunk"),
        pytest.param(SKIN * 0.05, "worse", "failed", id="all but constant"),
        pytest.param(SKIN * 0, "worse", "failed", id="constant"),
        pytest.param(OTHER_NOISE * 2, "worse", "failed", id="constant with noise"),
    ],
)
def test_steadiness_counts_only_beside_the_spread(new, verdict, status):
    found = compare_steadiness(CENTRE + OLD, CENTRE + new, PEOPLE)
    [gate] = judge(None, Requirements(no_worse_than=0.25), verdicts=found)
    assert (found.overall.verdict, gate.status) == (verdict, status)


def test_nothing_loses_to_a_constant():
    assert compare_steadiness(CENTRE + 0 * OLD, CENTRE + OLD, PEOPLE).overall.verdict != "worse"


def test_the_figures_are_those_worked_by_hand():
    old, new = (np.outer(one, [1, 0, 0]) for one in ([50, 52, 60, 64], [40, 42, 62, 64]))
    found = compare_steadiness(old, new, np.array([*"aabb"], object)).overall
    assert (found.old, found.new) == pytest.approx((3, 1))  # a repeat of 2 at twice the spread


def test_every_pair_counts_alike_as_in_the_repeat():
    answers = np.outer([50, 53, 56, 70, 78], [1, 0, 0])  # pairs differ by 3, 6, 3 and 8
    found = compare_steadiness(answers, answers, np.array([*"aaabb"], object)).overall
    assert (found.old, found.new) == pytest.approx((5, 5))


def test_one_photo_a_person_is_refused():
    with pytest.raises(InputError, match="nobody has two different photos"):
        compare_steadiness(OLD[::4], OLD[::4], PEOPLE[::4])
