import numpy as np
import pytest
import toolkit_export as export
from toolkit_export.contract import PRECISIONS

from toolkit.domain.reference_contract import FAULTS, MAX_FAULT, REFERENCE_CONTRACT
from toolkit.shipping.reference_gates import reference_gates


@pytest.fixture(scope="module")
def graph(starter_bundle):
    return export.open_bundle(starter_bundle("int8")).models["SkinReference"]


def failing(actual, expected, level):
    return {one.output for one in reference_gates(actual, expected, level) if not one.passed}


def test_it_stays_float32_and_its_cases_hold_every_fault(graph):
    assert {file.precision for file in graph.record.files.values()} == {"float32"}
    faulty = np.hstack([graph.expected()[name] > MAX_FAULT for name in FAULTS])
    assert faulty.any(axis=0).all() and faulty.any(axis=1).mean() < 0.5


@pytest.mark.parametrize("level", PRECISIONS)
@pytest.mark.parametrize("name", REFERENCE_CONTRACT.output_names)
def test_a_wrong_output_fails(name, level, graph):
    expected = graph.expected()
    assert not failing(expected, expected, level)
    right = expected[name]
    faults = [0 * right, np.broadcast_to(right[0], right.shape), np.roll(right, 1, axis=0)]
    if name not in FAULTS:
        faults.append(graph.inputs()[f"prior_{name}"])
    for wrong in faults:
        assert failing(expected | {name: wrong}, expected, level) == {name}
