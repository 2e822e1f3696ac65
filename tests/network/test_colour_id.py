import json
from dataclasses import replace

import numpy as np
import pytest

import toolkit
import toolkit_export as export
from toolkit.assets import FINDER
from toolkit.failure.networks import confidence_head
from toolkit.network import colour_id as module
from toolkit.network.checkpoint import load_checkpoint
from toolkit.network.colour_id import colour_id
from toolkit.network.fused import fuse
from toolkit.network.skin_net import SkinNet
from toolkit.photos import yunet


@pytest.fixture
def starter():
    return load_checkpoint()


def recalibrated(checkpoint, **changes):
    return checkpoint.with_info(calibration=checkpoint.info.calibration.model_copy(update=changes))


def test_it_stays_when_no_colour_can_change(starter, model, shades):
    starter.network.confidence = confidence_head(starter.network.trunk.width, 4, 1)
    other = recalibrated(starter, threshold=0.1, threshold_offsets=(), flag_rate=0.5)
    contract = fuse(other.with_info(metrics=None), toolkit.read_shades(shades), 8).contract
    assert contract.metadata["colour_id"] == model.colour_id


@pytest.mark.parametrize("part", ["trunk", "head.mean", "head.sigma"])
def test_it_changes_with_the_weights(part, starter, model):
    next(starter.network.get_submodule(part).parameters()).data.view(-1)[0] += 0.01
    assert colour_id(starter) != model.colour_id


@pytest.mark.parametrize(
    "change",
    [{"beta": 9.0}, {"beta_offsets": ((30, 0.0), (60, 1.0))}, {"shared_error": (0.1, 0.2, 0.3)}],
)
def test_it_changes_with_what_weighs_a_surface_or_a_frame(change, starter, model):
    assert colour_id(recalibrated(starter, **change)) != model.colour_id


@pytest.mark.parametrize(
    ("name", "value", "changes"),
    [
        ("toolkit.network.colour_id.FINDER", FINDER.with_name("starter.safetensors"), True),
        ("toolkit.photos.finding.SETTLED", 0.2, True),
        ("toolkit.photos.align.MAX_SAMPLES", 1, True),
        ("toolkit.network.reference._EXPANSION", 1.06, True),
        ("toolkit.network.reference._SKIN_REACH", 0.2, True),
        ("toolkit.network.reference._OTHER_LIGHT_SHARE", 0.2, True),
        ("toolkit.network.reference.DARK_LEVEL", 50, False),  # which only refuses
    ],
)
def test_it_follows_the_finder_the_alignment_and_the_surfaces_graph(
    name, value, changes, starter, monkeypatch
):
    before = colour_id(starter)
    monkeypatch.setattr(module, "_surface_answers", module._surface_answers.__wrapped__)
    monkeypatch.setattr(name, value)
    assert (colour_id(starter) != before) == changes


def test_it_changes_with_how_far_a_studys_correction_reaches(starter):
    def reaching(length):
        update = {"corrections": (((30, 0.0), (60, length)),)}
        network = SkinNet(starter.network.architecture.model_copy(update=update))
        for values in network.state_dict().values():
            values.fill_(1)
        return colour_id(replace(starter, network=network))

    assert reaching(2.0) == reaching(2.0) != reaching(3.0)


def test_another_detector_changes_it(model, portrait, monkeypatch):
    monkeypatch.setattr(yunet, "detect", lambda *_: [])
    other = replace(model, finder=replace(model.finder, model=portrait))
    assert other.colour_id != model.colour_id


def test_a_bundle_its_card_and_every_answer_have_the_checkpoints(
    model, starter_bundle, portrait, cli
):
    folder = starter_bundle("int8")
    bundled = toolkit.load(folder)
    prediction = bundled.predict(portrait)
    assert np.linalg.norm(prediction.lab - model.predict(portrait).lab) < 0.5
    assert {
        export.open_bundle(folder).contract.metadata["colour_id"],
        prediction.colour_id,
        toolkit.Session(bundled).add(prediction).colour_id,
        json.loads(cli("predict", portrait, "--json").out)["colour_id"],
    } == {model.colour_id}
    for page in "MODEL_CARD.md", "app/README.md":
        assert model.colour_id in (folder / page).read_text("utf-8")
