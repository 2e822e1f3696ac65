"""Files of format version 1, which every later release must open. Never regenerate them."""

import json
from pathlib import Path

import numpy as np

import toolkit
from export.base.records import read_record
from export.bundle.record import FORMAT, BundleRecord
from toolkit.network.checkpoint import load_checkpoint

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
