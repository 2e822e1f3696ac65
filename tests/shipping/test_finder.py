"""The face finder as a bundle's second model."""

import numpy as np
import pytest
import torch

import toolkit
import toolkit_export as export
from toolkit.domain.finder_contract import FINDER_CONTRACT
from toolkit.network.finder_net import load_finder
from toolkit.photos.finder import BUILT_IN
from toolkit.shipping.side_models import face_finder
from toolkit.shipping.side_models.face_finder import VIEWS, exportable, gates
from toolkit.simulator.faces import drawn_faces
from toolkit.simulator.scenes import room, selfie
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.contract import PRECISIONS
from toolkit_export.formats import TARGETS
from toolkit_export.formats.embedded import embedded_metadata
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import convert


@pytest.fixture(scope="module")
def bundle(starter_bundle):
    return open_bundle(starter_bundle("int8"))


@pytest.fixture
def expected(bundle):
    return {name: v.astype(float) for name, v in bundle.models["FaceFinder"].expected().items()}


def failing(actual, expected, level):
    return {one.output for one in gates(actual, expected, level) if not one.passed}


def test_it_is_small_and_judged_on_views_of_every_kind(bundle, expected):
    file = bundle.models["FaceFinder"].record.files["tflite"]
    assert (file.precision, file.parity[0].cases) == ("int8", VIEWS) and file.size <= 100_000
    face, covered = expected["face"] > 0.9, expected["covered"] > 0.5
    for kind in face & covered, face & ~covered, expected["scores"].max(axis=1) < 0.2:
        assert kind.sum() >= 3


@pytest.mark.parametrize("level", PRECISIONS)
@pytest.mark.parametrize(
    ("name", "change"),
    [("eyes", 0.7), ("proposals", 2.1), ("face", -0.3), ("covered", 0.3), ("scores", -0.3)],
)
def test_one_wrong_view_fails(name, change, level, expected):
    assert failing(expected, expected, level) == set()
    wrong = expected[name].copy()
    wrong[np.argmax(expected["face"][:, 0] * expected["scores"].max(axis=1))] += [
        change * (name not in ("eyes", "proposals") or index % 2) for index in range(wrong.shape[1])
    ]
    assert failing(expected | {name: wrong}, expected, level) == {name}


def test_a_face_that_is_lost_fails_though_its_belief_moved_little(expected):
    lost = np.where(expected["face"] > 0.9, 0.89, expected["face"])
    assert failing(expected | {"face": lost}, expected, "int8") == {"face"}


def test_eyes_are_not_judged_where_there_is_no_face(expected):
    stray = expected["eyes"] + 9 * (expected["face"] < 0.05)
    assert (stray != expected["eyes"]).any()
    assert failing(expected | {"eyes": stray}, expected, "float32") == set()


def test_a_bundle_predicts_with_its_own_finder_and_checks_it(bundle, bundle_with, portrait, cli):
    def with_eyes_lowered(path):
        network = load_finder()
        network.eyes.bias.data += torch.tensor([0, 0.5, 0, 0.5])
        source = Source(network, FINDER_CONTRACT, metadata=embedded_metadata(path, "onnx"))
        convert(source, "onnx", "float32", path)

    folder = bundle_with(bundle, "onnx", with_eyes_lowered, "FaceFinder")
    good, bad = (toolkit.load(f, target="onnx").predict(portrait) for f in (bundle.folder, folder))
    assert bad.crop.face.left_eye[1] > good.crop.face.left_eye[1] + 2
    outcome = cli("check", folder, "--target", "onnx", "--cases", 16)
    assert outcome.code == 1 and "FaceFinder onnx int8" in outcome.out.partition("Failed:")[2]


@pytest.mark.parametrize("target", TARGETS)
def test_a_whole_search_ends_within_a_pixel_of_the_packaged_finders(target, bundle, clean):
    rng, finder = np.random.default_rng(1), toolkit.load(bundle.folder, target=target).finder
    assert finder.fingerprint() != BUILT_IN.fingerprint()
    for photo in np.asarray(clean.reduce(2)), *(selfie(f, rng) for f in drawn_faces(4, 1)[0]):
        (ours,), (theirs,) = finder.find(photo), BUILT_IN.find(photo)
        assert np.abs(np.subtract(ours.face.eyes, theirs.face.eyes)).max() < 1
    assert finder.find(room(160, 120, rng)) == []


def test_it_takes_a_finer_precision_rather_than_fail_the_export(tmp_path, monkeypatch):
    def strict(actual, expected, level):
        return gates(actual, expected, "float32")

    monkeypatch.setattr(face_finder, "gates", strict)
    options = export.Options(targets=["onnx"], precision="float16")
    file = export.export_models([exportable()], tmp_path / "b", options).record.files["onnx"]
    assert (file.precision, [*file.rejected]) == ("float32", ["float16"])
