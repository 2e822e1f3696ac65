"""Each task's gates, on outputs whose right verdict is known."""

import numpy as np
import pytest

from tests.export.toys import contract_of
from toolkit_export.base.errors import InputError
from toolkit_export.contract import PRECISIONS
from toolkit_export.tasks import BY_TASK, stored_gates
from toolkit_export.tasks.segmentation import MASK

TASKS = "classification", "embedding", "segmentation", "tensors"  # which decode nothing


def measures(task, actual, expected, level="int8", **settings):
    def named(scores):
        scores = np.asarray(scores, np.float64)
        return {"y": scores} | ({MASK: scores.argmax(1)} if task == "segmentation" else {})

    actual, expected = (v if isinstance(v, dict) else named(v) for v in (actual, expected))
    findings = BY_TASK[task](task=task, output="y", **settings)(actual, expected, level)
    return {finding.measure: finding for finding in findings}


def failed(*arguments, **settings):
    return {name for name, found in measures(*arguments, **settings).items() if not found.passed}


def outputs(task, cases=100):
    shape = (3, 12, 12) if task == "segmentation" else (10,)
    return np.random.default_rng(0).normal(0, 3, (cases, *shape))


@pytest.mark.parametrize("level", PRECISIONS)
@pytest.mark.parametrize("task", TASKS)
def test_a_copy_passes_and_one_wrong_case_in_a_hundred_fails(task, level):
    expected = outputs(task)
    assert failed(task, expected.astype(np.float32), expected, level) == set()
    actual = expected.copy()
    actual[37] = expected[38]
    worst = measures(task, actual, expected, level)["largest relative error"]
    assert not worst.passed and worst.worst_case == 37


@pytest.mark.parametrize("task", TASKS)
def test_a_file_that_ignores_its_input_fails_however_alike_the_cases_are(task):
    expected = outputs(task)[:1] + outputs(task) / 1000
    constant = np.broadcast_to(expected.mean(0), expected.shape)
    assert "error over the differences between cases" in failed(task, constant, expected)


@pytest.mark.parametrize("probabilities", [False, True])
def test_top_1_may_change_only_at_a_tie(probabilities):
    expected = np.array([[0.5, 0.4, 0.1], [0.75, 0.25, 1e-9], [0.05, 0.05, 0.9]])
    actual = expected[:, [1, 0, 2]]
    if not probabilities:
        expected, actual = np.log(expected), np.log(actual)
    found = measures("classification", actual, expected, probabilities=probabilities)
    changes = found["top-1 changes away from ties"]
    assert (changes.value, changes.worst_case) == (0.5, 1)
    assert found["largest odds against top-1"].value == pytest.approx(3)


def test_an_offset_on_all_logits_neither_counts_nor_hides_an_error():
    expected = outputs("classification")
    assert failed("classification", expected + 50, expected) == set()
    assert "mean relative error" in failed("classification", expected / 2 + 900, expected + 900)


def test_cosine_is_the_textbooks_and_a_zero_vector_fails():
    found = measures("embedding", [[3.0, 4.0]], [[4.0, 3.0]])
    assert found["largest 1 - cosine"].value == pytest.approx(1 - 24 / 25)
    assert "largest 1 - cosine" in failed("embedding", [[0.0, 0.0]], [[4.0, 3.0]])


@pytest.mark.parametrize("lead", [5, 0.01])
def test_iou_is_the_mean_over_classes_even_where_the_network_is_unsure(lead):
    wanted = np.zeros((1, 10, 10), int)
    wanted[0, :2] = 1
    given = wanted.copy()
    given[0, 1] = 0
    scores = lead * (2.0 * wanted[:, None] - 1)
    found = measures("segmentation", {"y": scores, MASK: given}, {"y": scores, MASK: wanted})
    assert 1 - found["largest 1 - IoU"].value == pytest.approx((80 / 90 + 10 / 20) / 2)


def test_an_output_that_is_only_rounding_noise_must_stay_so():
    noise = outputs("tensors") * 1e-8
    assert failed("tensors", -noise, noise, "float32") == set()
    assert failed("tensors", noise + 1e-5, noise) == {"largest difference from zero"}


def test_integers_are_compared_for_equality():
    expected = {"y": np.full((4, 1), 1000)}
    assert failed("tensors", {"y": expected["y"] + np.eye(4, 1, dtype=int)}, expected)


def test_a_bundle_is_held_to_its_own_stored_limits(capfd):
    def stored(gates):
        contract = contract_of((1,), y=(1,))
        return stored_gates(contract.model_copy(update={"metadata": {"gates": gates}}))

    gates = BY_TASK["tensors"](task="tensors", output="y").model_dump(mode="json")
    gates["limits"]["int8"]["error"]["worst"] = 0.125
    for limits in gates["limits"].values():
        del limits["parts"]  # as in the bundles of earlier releases
    findings = stored(gates)({"y": np.ones((1, 1))}, {"y": np.ones((1, 1))}, "int8")
    assert findings[-1].limit == 0.125 and "Export it again" in capfd.readouterr().err
    with pytest.raises(InputError, match="Upgrade the toolkit"):
        stored(gates | {"task": "translation"})
