"""A toy classifier, exported through the `export` package alone."""

import shutil
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch import nn

import export

CONTRACT = export.Contract(
    name="Toy",
    input=export.Image(name="picture", shape=(16, 16, 3)),
    outputs=(export.Tensor(name="probability", shape=(4,)), export.Tensor(name="top", shape=(1,))),
)


class Toy(nn.Module):
    def __init__(self, seed, width=8):
        super().__init__()
        torch.manual_seed(seed)
        self.body = nn.Sequential(nn.Conv2d(3, width, 3), nn.ReLU(), nn.AvgPool2d(7), nn.Flatten())
        self.head = nn.Linear(4 * width, 4)

    def forward(self, picture):
        probability = self.head(self.body(picture.permute(0, 3, 1, 2) / 255)).softmax(1)
        return {"probability": probability, "top": probability.amax(1, keepdim=True)}


@dataclass
class Toys:
    contract = CONTRACT
    module = Toy
    cases = np.random.default_rng(0).integers(0, 256, (24, 16, 16, 3), dtype=np.uint8)
    gates = staticmethod(export.within({"float32": 1e-5, "float16": 1e-3, "int8": 1e-2}))

    def export(self, out, targets=("onnx",), seed=0, **options):
        options = {"cases": self.cases, "gates": self.gates, "trunk": "body"} | options
        return export.export_bundle(Toy(seed), CONTRACT, out, targets=targets, **options)


@pytest.fixture(scope="session")
def toys():
    return Toys()


@pytest.fixture(scope="session")
def toy_bundle(toys, tmp_path_factory):
    return toys.export(tmp_path_factory.mktemp("toy") / "bundle", precision="float32")


@pytest.fixture
def toy_copy(toy_bundle, tmp_path):
    return shutil.copytree(toy_bundle.folder, tmp_path / "bundle")
