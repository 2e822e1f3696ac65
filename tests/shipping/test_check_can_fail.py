"""Faulty files, in a bundle under right checksums and labels: only parity can catch them."""

from dataclasses import replace

import pytest
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.formats import TARGETS
from toolkit_export.formats.embedded import embedded_metadata
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import convert
from torch import nn

from toolkit.data.shades import shades_in
from toolkit.network.checkpoint import load_checkpoint
from toolkit.network.fused import fuse

pytestmark = pytest.mark.parametrize("target", TARGETS)


class Altered(nn.Module):
    def __init__(self, fused, before=lambda image: image, after=lambda outputs: outputs):
        super().__init__()
        self.fused, self.before, self.after = fused, before, after

    def forward(self, image):
        return self.after(self.fused(self.before(image)))


@pytest.fixture
def good(starter_bundle):
    return open_bundle(starter_bundle("int8"))


@pytest.fixture
def fused(good):
    return fuse(load_checkpoint(), shades_in(good.contract))


@pytest.fixture
def failures(good, target, bundle_with, cli):
    def check(write):
        outcome = cli("check", bundle_with(good, target, write), "--target", target, "--cases", 64)
        assert outcome.code == 1, outcome
        return outcome.out

    return check


def converted(source, target, precision="float32"):
    def write(path):
        labelled = replace(source, metadata=embedded_metadata(path, target))
        convert(labelled, target, precision, path)

    return write


def test_damaged_weights_are_caught(failures, fused, target):
    fused.trunk.convolutions[1][0].weight.data[::4] *= -1
    assert "lab: mean ΔE is" in failures(converted(Source(fused, fused.contract), target))


def test_swapped_red_and_blue_are_caught(failures, fused, target):
    swap = nn.Linear(3, 3, bias=False)
    swap.weight.data = swap.weight.new_tensor([[0, 0, 1], [0, 1, 0], [1, 0, 0]])
    source = Source(Altered(fused, before=swap), fused.contract)
    assert "lab: mean ΔE is" in failures(converted(source, target))


def test_two_exchanged_outputs_are_caught(failures, fused, target):
    module = Altered(fused, after=lambda o: o | {"det": o["log_det"], "log_det": o["det"]})
    assert "log_det: mean difference is" in failures(
        converted(Source(module, fused.contract), target)
    )


def test_a_fully_quantized_tail_is_caught(failures, fused, good, target):
    everything = Source(fused, fused.contract, trunk="", calibration=good.inputs()["image"][-64:])
    assert "Failed:" in failures(converted(everything, target, "int8"))
