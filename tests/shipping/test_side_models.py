import numpy as np
import pytest

import toolkit_export as export
from toolkit.domain.quality_contract import MAX_FLAW, QUALITY_CONTRACT
from toolkit.domain.reference_contract import FAULTS, MAX_FAULT, REFERENCE_CONTRACT
from toolkit.photos.graphs import packaged
from toolkit.shipping.side_models import SIDE_MODELS
from toolkit_export.contract import PRECISIONS
from toolkit_export.formats.onnx.metadata import read


@pytest.fixture(scope="module")
def models(starter_bundle):
    return export.open_bundle(starter_bundle("int8")).models


def failing(model, actual, level):
    findings = SIDE_MODELS[model.contract.name].gates(actual, model.expected(), level)
    return {one.output for one in findings if not one.passed}


@pytest.mark.parametrize("name", SIDE_MODELS)
def test_the_packaged_file_is_pytorchs_graph(name, models):
    """If this fails, run `python -m recipes.package_graphs`."""
    model, graph = models[name], packaged(models[name].contract)
    assert not failing(model, model.contract.shaped(graph(model.inputs())), "float32")
    assert dict(read(graph.file))[b"model_id"].decode() == model.record.model_id


def test_the_known_surface_stays_float32_and_its_cases_hold_every_fault(models):
    graph = models["SkinReference"]
    assert {file.precision for file in graph.record.files.values()} == {"float32"}
    faulty = np.hstack([graph.expected()[name] > MAX_FAULT for name in FAULTS])
    assert faulty.any(axis=0).all() and faulty.any(axis=1).mean() < 0.5


def test_the_quality_cases_lie_near_each_limit_on_both_sides(models):
    for values in models["PhotoQuality"].expected().values():
        for side in values - MAX_FLAW, MAX_FLAW - values:
            assert ((side > 0) & (side < 0.9)).any()


@pytest.mark.parametrize("level", PRECISIONS)
@pytest.mark.parametrize(
    ("model", "name"),
    [(c.name, name) for c in (REFERENCE_CONTRACT, QUALITY_CONTRACT) for name in c.output_names],
)
def test_a_wrong_output_fails(model, name, level, models):
    graph = models[model]
    expected = graph.expected()
    assert not failing(graph, expected, level)
    right = expected[name]
    faults = [0 * right, np.broadcast_to(right[0], right.shape), np.roll(right, 1, axis=0)]
    faults += [2 - right, 2.0 * (right > 1), 1.2 * right]
    if f"prior_{name}" in graph.contract.input_names:
        faults.append(graph.inputs()[f"prior_{name}"])
    for wrong in faults:
        assert failing(graph, expected | {name: wrong}, level) == {name}
