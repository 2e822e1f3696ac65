"""Files of format version 1, which every later release must open. Never regenerate them."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import toolkit
import toolkit_export as export
from toolkit.network.checkpoint import load_checkpoint
from toolkit_export.base.records import read_record
from toolkit_export.bundle.record import FORMAT, BundleRecord
from toolkit_export.formats import TARGETS

FIXTURES = Path(__file__).with_name("fixtures")


def holds(whole, part):
    """Whether nothing in `part` was lost."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_a_checkpoint_gives_the_answers_that_it_gave_and_remembers_its_people():
    path = FIXTURES / "checkpoint-1.safetensors"
    picture = np.uint8(np.indices((128, 128)).sum(0)[..., None] // 4 + (150, 105, 85))
    outputs = toolkit.load(path).run(picture[None])
    for name, values in json.loads((FIXTURES / "checkpoint-1-answers.json").read_text()).items():
        np.testing.assert_allclose(outputs[name], values, rtol=1e-3, atol=1e-3)
    checkpoint = load_checkpoint(path)
    people = [f"issa-{number:04}" for number in range(10_000)]
    data = checkpoint.info.data
    assert checkpoint.has_seen(people).sum() == data.training.people + data.calibration.people


def test_a_bundles_record_opens_whole():
    record = read_record(FIXTURES / "bundle-1.json", BundleRecord, FORMAT)
    stored = json.loads((FIXTURES / "bundle-1.json").read_text("utf-8"))
    assert holds(record.model_dump(mode="json"), stored)


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(FIXTURES / "bundles-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_a_skin_bundle_and_its_results_pass_their_check(stored, cli):
    bundle, results = stored / "0.1.0/skin", stored / "0.1.0/skin-results.json"
    assert cli("check", bundle).code == 0
    assert cli("check", bundle, "--results", results, "--max-latency-ms", 1e6).code == 0
    document = json.loads(results.read_text())
    document["runs"][0]["outputs"]["lab"][1][0] += 5
    results.write_text(json.dumps(document))
    outcome = cli("check", bundle, "--results", results)
    assert outcome.code == 1 and "worst case 1" in outcome.out


def test_a_skin_bundle_predicts_what_it_did(stored, portrait, cli):
    bundle = stored / "0.1.0/skin"
    (run,) = json.loads((stored / "0.1.0/skin-results.json").read_text())["runs"]
    outputs = toolkit.load(bundle).run(np.load(bundle / "verify/inputs.npy"))
    np.testing.assert_allclose(outputs["lab"], run["outputs"]["lab"], atol=0.1)
    outcome = cli("predict", portrait, "--model", bundle, "--json")
    assert outcome.code == 0 and 45 < json.loads(outcome.out)["lab"][0] < 72


@pytest.mark.parametrize("writer", ["0.1.0", "with-layers"])
def test_a_bundle_of_every_target_opens_whole_and_passes(writer, stored):
    bundle = export.open_bundle(stored / writer / "toy")
    document = json.loads((bundle.folder / "bundle.json").read_text("utf-8"))
    assert holds(bundle.record.model_dump(mode="json"), document)
    results = [stored / writer / "toy-results.json"]
    report = export.check_bundle(bundle, export.within({"int8": 0.05}), ["host"], results=results)
    assert [verdict.target for verdict in report.verdicts] == ["tflite", *TARGETS]
    assert report.status == "passed"


def test_the_same_model_keeps_its_id_and_can_join_its_old_files(stored):
    class Toy(nn.Module):
        def __init__(self):
            super().__init__()
            self.body, self.head = nn.Sequential(nn.Linear(6, 8), nn.ReLU()), nn.Linear(8, 3)

        def forward(self, x):
            return {"probability": self.head(self.body(x)).softmax(1)}

    old, module = export.open_bundle(stored / "0.1.0/toy"), Toy()
    weights = np.load(stored / "toy-weights.npz")
    module.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    gates = export.within({"float32": 1e-5, "int8": 0.05})
    options = {"cases": old.inputs(), "gates": gates, "targets": ["onnx"], "precision": "float32"}
    export.export_bundle(module, old.contract, old.folder, **options)
    new = export.open_bundle(old.folder)
    assert (new.record.format, new.record.model_id) == (2, old.record.model_id)
    assert new.record.files["tflite"] == old.record.files["tflite"]
    assert export.check_bundle(new, gates).status == "passed"


def test_a_skin_bundle_without_a_finder_is_still_a_baseline(stored, starter_bundle, cli):
    gate = "--baseline", stored / "0.1.0/skin", "--max-slowdown", 1e6, "--target", "tflite"
    outcome = cli("check", starter_bundle("int8"), *gate, "--cases", 2, "--json")
    assert outcome.code == 0, outcome
    assert [verdict["model"] for verdict in json.loads(outcome.out)["latency"]] == ["SkinTone"]
