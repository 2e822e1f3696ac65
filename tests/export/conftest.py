"""A toy classifier, exported through the `export` package alone."""

import shutil
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch import nn

import toolkit_export as export
from tests.export.toys import contract_of

PICTURE = export.Image(name="picture", shape=(16, 16, 3))
CONTRACT = contract_of(PICTURE, probability=(4,), top=(1,))


class Toy(nn.Module):
    def __init__(self, seed, width=8):
        super().__init__()
        torch.manual_seed(seed)
        self.body = nn.Sequential(nn.Conv2d(3, width, 3), nn.ReLU(), nn.AvgPool2d(7), nn.Flatten())
        self.head = nn.Linear(4 * width, 4)

    def forward(self, picture):
        probability = self.head(self.body(picture.permute(0, 3, 1, 2) / 255)).softmax(1)
        return {"probability": probability, "top": probability.amax(1, keepdim=True)}


class Pair(nn.Module):
    """Takes features, a picture and an id, and gives integers beside floats."""

    contract = export.Contract(
        name="Pair",
        inputs=(
            export.Features(name="tint", shape=(3,)),
            export.Image(name="view", shape=(6, 8, 3)),
            export.Features(name="serial", shape=(1,), dtype="int32"),
        ),
        outputs=(
            export.Tensor(name="mask", shape=(6, 8), dtype="int32"),
            export.Tensor(name="mean", shape=(4,)),
            export.Tensor(name="label", shape=(1,), dtype="int32"),
            export.Tensor(name="following", shape=(1,), dtype="int32"),
        ),
    )

    def __init__(self, seed=0):
        super().__init__()
        torch.manual_seed(seed)
        self.body = nn.Conv2d(3, 4, 3, padding=1)

    def forward(self, tint, view, serial):
        maps = view.permute(0, 3, 1, 2) / 255 + tint[:, :, None, None]
        return {
            "mask": (view + 255 * tint[:, None, None]).argmax(3),
            "mean": self.body(maps).mean((2, 3)),
            "label": tint.argmax(1),
            "following": serial + 1,
        }


@dataclass
class Toys:
    contract = CONTRACT
    module = Toy
    cases = np.random.default_rng(0).integers(0, 256, (24, 16, 16, 3), dtype=np.uint8)
    gates = staticmethod(export.within({"float32": 1e-5, "float16": 1e-3, "int8": 1e-2}))

    def toy(self):
        return export.Exportable(Toy(0), CONTRACT, self.cases, self.gates, "body")

    def pair(self, seed=0):
        random = np.random.default_rng(0)
        cases = {"view": random.integers(0, 256, (10, 6, 8, 3)), "tint": random.random((10, 3))}
        cases["serial"] = 2**30 + np.arange(10)[:, None]  # float32 would make them all one
        gates = export.within({"float32": 2e-5, "float16": 1e-2, "int8": 5e-2})
        return export.Exportable(Pair(seed), Pair.contract, cases, gates, "body", cases)

    def export(self, out, targets=("onnx",), seed=0, module=None, contract=CONTRACT, **options):
        options = {"cases": self.cases, "gates": self.gates, "trunk": "body"} | options
        return export.export_bundle(module or Toy(seed), contract, out, targets=targets, **options)


@pytest.fixture(scope="session")
def toys():
    return Toys()


@pytest.fixture(scope="session")
def toy_bundle(toys, tmp_path_factory):
    return toys.export(tmp_path_factory.mktemp("toy") / "bundle", precision="float32")


@pytest.fixture(scope="session")
def two_models(toys, tmp_path_factory):
    """The toy in float16 and the pair in int8, for every target."""
    return export.export_models(
        [toys.toy(), toys.pair()], tmp_path_factory.mktemp("two") / "bundle"
    )


@pytest.fixture
def toy_copy(toy_bundle, tmp_path):
    return shutil.copytree(toy_bundle.folder, tmp_path / "bundle")
