"""Faulty files, in a bundle under right checksums and labels: only parity can catch them."""

import pytest
from torch import nn

from toolkit.data.shades import shades_in
from toolkit.network.checkpoint import load_checkpoint
from toolkit.network.fused import fuse
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.formats import TARGETS
from toolkit_export.formats.embedded import embedded_metadata
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import convert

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
    """What `check` says once this module has taken the skin model's place."""

    def check(module, precision="float32", **options):
        def write(path):
            labels = embedded_metadata(path, target)
            source = Source(module, good.contract, metadata=labels, **options)
            convert(source, target, precision, path)

        outcome = cli("check", bundle_with(good, target, write), "--target", target, "--cases", 64)
        assert outcome.code == 1, outcome
        return outcome.out

    return check


def test_damaged_weights_are_caught(failures, fused):
    fused.trunk.convolutions[1][0].weight.data[::4] *= -1
    assert "lab: mean ΔE is" in failures(fused)


def test_swapped_red_and_blue_are_caught(failures, fused):
    swap = nn.Linear(3, 3, bias=False)
    swap.weight.data = swap.weight.new_tensor([[0, 0, 1], [0, 1, 0], [1, 0, 0]])
    assert "lab: mean ΔE is" in failures(Altered(fused, before=swap))


def test_two_exchanged_outputs_are_caught(failures, fused):
    module = Altered(fused, after=lambda o: o | {"det": o["log_det"], "log_det": o["det"]})
    assert "log_det: mean difference is" in failures(module)


def test_a_fully_quantized_tail_is_caught(failures, fused, good):
    assert "Failed:" in failures(fused, "int8", trunk="", calibration=good.inputs()["image"][-64:])
