import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from toolkit.assets import STARTER
from toolkit.network.checkpoint import KIND, load_checkpoint, save_checkpoint
from toolkit.network.tensor_file import read_tensors, write_tensors
from toolkit_export.base.errors import InputError


@pytest.fixture
def altered(tmp_path):
    """The starter with changed metadata or weights, under a digest that is right."""

    def write(change):
        weights, text = read_tensors(STARTER, KIND)
        info = json.loads(text)
        change(weights, info)
        write_tensors(tmp_path / "model", weights, KIND, json.dumps(info))
        return tmp_path / "model"

    return write


def test_a_copy_of_the_starter_is_the_starter(tmp_path):
    (tmp_path / "my módel.SAFETENSORS").write_bytes(STARTER.read_bytes())
    copy = load_checkpoint(tmp_path / "my módel.SAFETENSORS")
    assert copy.is_starter and not copy.network.training
    assert copy.sha256 == load_checkpoint().sha256


def test_loading_leaves_the_callers_random_numbers_alone():
    before = torch.get_rng_state()
    load_checkpoint()
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("kept", [0, 0.00001, 0.001, 0.5, 0.99999])
def test_a_file_that_is_cut_off_is_refused(kept, tmp_path):
    contents = STARTER.read_bytes()
    (tmp_path / "model").write_bytes(contents[: int(kept * len(contents))])
    with pytest.raises(InputError, match="cut off"):
        load_checkpoint(tmp_path / "model")


def test_one_changed_bit_anywhere_is_noticed(tmp_path):
    contents = STARTER.read_bytes()
    header = 8 + int.from_bytes(contents[:8], "little")
    rng = np.random.default_rng(0)
    for place in [*rng.integers(header, size=60), *rng.integers(header, len(contents), size=20)]:
        damaged = bytearray(contents)
        damaged[place] ^= 1 << rng.integers(8)
        (tmp_path / "model").write_bytes(damaged)
        with pytest.raises(InputError):
            load_checkpoint(tmp_path / "model")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda weights, info: info.update(format=99, novelty=1), "version 99.*Upgrade"),
        (lambda weights, info: info.pop("provenance"), "provenance"),
        (lambda weights, info: info["calibration"].update(beta=-1), "calibration.beta"),
        (lambda _, info: info["calibration"].update(threshold_offsets=[[5, 0], [5, 1]]), "rising"),
        (lambda weights, info: info["preprocessing"].update(size=96), "prepared otherwise"),
        (lambda weights, info: info["architecture"].update(trunk="vit"), "no trunk called"),
        (lambda weights, info: weights.pop("head.angles.bias"), "do not fit"),
        (lambda weights, info: weights["head.angles.bias"].fill_(np.nan), "NaN.*head.angles"),
        (lambda weights, info: weights["head.angles.bias"].fill_(np.inf), "infinite"),
    ],
)
def test_a_checkpoint_that_cannot_be_trusted_names_the_cause(change, cause, altered):
    with pytest.raises(InputError, match=cause):
        load_checkpoint(altered(change))


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_is_never_loaded(tmp_path):
    torch.save(Touches(tmp_path / "loaded"), tmp_path / "model.pt")
    with pytest.raises(InputError, match="never a pickle"):
        load_checkpoint(tmp_path / "model.pt")
    assert not (tmp_path / "loaded").exists()


def test_another_programs_tensors_are_neither_read_nor_overwritten(tmp_path):
    path, starter = tmp_path / "theirs.safetensors", load_checkpoint()
    safetensors.torch.save_file({"weight": torch.ones(2)}, path)
    with pytest.raises(InputError, match="not a checkpoint of this toolkit"):
        load_checkpoint(path)
    with pytest.raises(InputError, match="left alone"):
        save_checkpoint(starter, path)
    assert list(safetensors.torch.load_file(path)) == ["weight"]


def test_nan_weights_are_not_saved_over_a_good_model(tmp_path):
    starter = load_checkpoint()
    save_checkpoint(starter, tmp_path / "model")
    starter.network.head.angles.bias.data.fill_(np.nan)
    with pytest.raises(InputError, match="NaN"):
        save_checkpoint(starter, tmp_path / "model")
    assert load_checkpoint(tmp_path / "model").network.head.angles.bias.isfinite().all()
