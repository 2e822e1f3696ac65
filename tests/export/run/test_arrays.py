"""Outputs in a results file of format 2."""

import base64
import json
import struct
import tracemalloc

import numpy as np
import pytest

import toolkit_export as export
from toolkit_export.base.errors import InputError
from toolkit_export.base.records import MOST_BYTES, write_record
from toolkit_export.bundle.verdict import FileLabel
from toolkit_export.check.gates import Cases, Judge
from toolkit_export.run.results import Results, Run, read_results

SETTING = {"lane": "android", "device": "a phone", "runtime": "LiteRT", "accelerator": "cpu"}
SETTING |= {"arithmetic": "float32", "execution": "device", "model_sha256": ""}
IDS = {"model_id": "", "inputs_sha256": ""}


def written(folder, values):
    results = Results(**IDS, runs=[Run(**SETTING, outputs={"y": values})])
    write_record(folder / "results.json", results)
    return folder / "results.json"


def read(folder, stored):
    document = {"format": 2, **IDS, "runs": [SETTING | {"outputs": {"y": stored}}]}
    (folder / "results.json").write_text(json.dumps(document))
    return read_results(folder / "results.json").runs[0].outputs["y"]


@pytest.mark.parametrize(
    ("values", "dtype", "code"),
    [
        (np.float32([[1.5, -np.inf], [np.nan, 3e-40]]), "float32", "f"),
        (np.int32([[0, 255], [7, 1]]), "uint8", "B"),
        (np.int32([[0, 256], [7, 1]]), "int32", "i"),
        (np.int32([[0, -1], [7, 1]]), "int32", "i"),
    ],
)
def test_values_are_stored_as_the_manual_says(values, dtype, code, tmp_path):
    data = base64.b64encode(struct.pack(f"<4{code}", *values.ravel().tolist())).decode()
    stored = {"dtype": dtype, "shape": [2, 2], "data": data}
    assert json.loads(written(tmp_path, values).read_text())["runs"][0]["outputs"] == {"y": stored}
    np.testing.assert_array_equal(read(tmp_path, stored), values)


@pytest.mark.parametrize(
    "change",
    [
        {"dtype": "object"},
        {"shape": [3, 1]},
        {"shape": [-1]},
        {"shape": []},
        {"shape": [10**30]},
        {"data": "AAA"},
        {"data": "AAAA"},
        {"data": "AAAAAé=="},
    ],
    ids=str,
)
def test_damaged_values_are_refused_by_name(change, tmp_path):
    stored = {"dtype": "float32", "shape": [1, 1], "data": "AAAAAA=="}
    assert read(tmp_path, stored) == 0
    with pytest.raises(InputError, match=r"damaged: at runs\.0\.outputs\.y"):
        read(tmp_path, stored | change)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "results.json").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    with pytest.raises(InputError, match="500,000,001 bytes, and the limit is 500,000,000"):
        read_results(tmp_path / "results.json")


def test_256_masks_take_little_more_room_than_their_pixels(tmp_path):
    masks = np.random.default_rng(0).integers(0, 21, (256, 256, 256), dtype=np.int32)
    contract = export.Contract(
        name="Masks",
        input=export.Features(name="x", shape=(1,)),
        outputs=(export.Tensor(name="y", shape=(256, 256), dtype="int32"),),
    )
    judge = Judge(contract, Cases({}, {"y": masks}, "masks"), export.within({"float32": 0}))
    path = written(tmp_path, masks)
    assert path.stat().st_size < 1.4 * masks.size

    masks[200, 3, 4] = np.iinfo(np.int32).min  # a difference that int32 could not hold
    tracemalloc.start()
    verdict = judge.verdict(
        read_results(path).runs[0], FileLabel(target="onnx", precision="float32")
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (verdict.status, verdict.findings[0].worst_case) == ("failed", 200)
    assert peak < 2 * masks.nbytes
