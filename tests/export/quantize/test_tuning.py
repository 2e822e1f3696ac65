"""Tuning keeps a network's float answers, and makes its int8 files right where they were not."""

import copy

import numpy as np
import onnx
import pytest
import torch
from ai_edge_litert.interpreter import Interpreter
from torch import nn
from torch.nn import functional as F

import toolkit_export as export
from tests.export.toys import contract_of
from toolkit_export.base.errors import GateError
from toolkit_export.formats import TARGETS
from toolkit_export.graph.layer_graph import kind
from toolkit_export.graph.source import Source
from toolkit_export.quantize.tuning import Tuning
from toolkit_export.quantize.tuning.folding import Folded
from toolkit_export.quantize.tuning.groups import Groups, is_capped
from toolkit_export.quantize.tuning.rounding import Rounder
from toolkit_export.settings import ModelSettings

SHAPE = 4, 6, 6
CALIBRATION, CASES = np.random.default_rng(0).uniform(-1, 1, (2, 48, *SHAPE)).astype(np.float32)
CASES = 0.8 * CASES
GATES = export.within({"float32": 1e-4, "float16": 0.02, "int8": 0.06})


class Wired(nn.Module):
    def __init__(self, wiring):
        super().__init__()
        torch.manual_seed(0)
        self.wiring, self.norm, self.head = wiring, nn.BatchNorm2d(4), nn.Linear(4, 4)
        self.a, self.b = nn.Conv2d(4, 4, 3, padding=1, bias=False), nn.Conv2d(4, 4, 1, groups=2)
        self.c, self.wide = nn.Conv2d(4, 4, 3, padding=1, groups=4), nn.Conv2d(8, 4, 1)
        self.along, self.last = nn.Linear(6, 6), nn.Linear(4, 4)
        for values in self.norm.state_dict().values():
            values.copy_(torch.rand(values.shape) + 0.5)

    def forward(self, x):
        y = self.wiring(self, self.a(x))
        return {"y": self.head(y.mean((2, 3)) if y.ndim == 4 else y)}


WIRINGS = {  # each with the number of layers whose channels can be rescaled
    "norm": (lambda m, x: m.b(F.relu6(m.norm(x))), 2),
    "norm of one of two readers": (lambda m, x: m.b(m.norm(x) + x), 1),
    "residual": (lambda m, x: F.max_pool2d(x + m.c(m.b(x).relu_()), 2), 3),
    "hard-swish": (lambda m, x: m.c(F.hardswish(x, inplace=True)), 3),
    "hard-swish of a vector": (lambda m, x: F.hardswish(m.last(x.mean((2, 3)))), 3),
    "excitation": (lambda m, x: x * F.hardsigmoid(m.b(F.adaptive_avg_pool2d(x, 1))), 2),
    "gate of itself": (lambda m, x: m.b(x + x * F.hardsigmoid(m.c(x))), 1),
    "two products in a sum": (lambda m, x: F.hardswish(m.b(x)) + F.hardswish(m.c(x)), 1),
    "one layer twice": (lambda m, x: m.b(m.b(x).relu()), 3),
    "joined": (lambda m, x: m.wide(torch.cat([x, m.b(x)], 1)), 1),
    "padded with ones": (lambda m, x: m.b(F.pad(m.c(F.pad(x, [1, 1])), [1, 1], value=1)), 2),
    "shifted and smooth": (lambda m, x: m.b(m.c(x + 1).tanh()), 1),
    "mean of channels": (lambda m, x: m.b(x[..., :4, :].mean(1)[..., None]), 1),
    "linear along a row": (lambda m, x: m.b(m.along(x)), 1),
}


@pytest.mark.parametrize("name", WIRINGS)
@torch.no_grad()
def test_any_scales_of_the_free_channels_leave_the_answers_as_they_were(name):
    wiring, rescaled = WIRINGS[name]
    module, x = Wired(wiring).eval(), torch.tensor(CASES[:1])
    folded = Folded(Source(module, contract_of(SHAPE, y=(4,))))
    groups = Groups(folded)
    free = {g: torch.randn(4) for g in groups.all if not (g.fixed or g.product)}
    free |= {g: -0.05 * its.abs() for g, its in free.items() if any(map(is_capped, g.nodes))}
    groups.divide({group: its.exp() for group, its in groups.log_scales(free).items()})
    (y,) = torch.fx.Interpreter(folded.graph.module).run(x)
    torch.testing.assert_close(y, module(x)["y"], atol=1e-5, rtol=1e-4)
    assert sum(not groups.of[layer].fixed for layer in folded.layers) == rescaled
    assert not {"hardswish", "hardsigmoid"} & {*map(kind, folded.graph.module.graph.nodes)}


@pytest.mark.parametrize(
    "sizes", [{"padding": 1}, {"stride": (2, 1), "dilation": 2, "groups": 2}, {"groups": 4}]
)
@torch.no_grad()
def test_weights_land_on_the_converters_grid_with_less_error_than_the_nearest_levels(sizes):
    torch.manual_seed(0)
    layer = nn.Conv2d(4, 8, (3, 2), **sizes)
    smooth = F.interpolate(torch.randn(80, 1, 3, 3), 16, mode="bilinear") + 1
    seen, unseen = (smooth + 0.05 * torch.randn(80, 4, 16, 16)).split(40)
    graph = torch.export.export(layer, (seen[:1],)).graph
    (node,) = graph.find_nodes(op="call_function", target=torch.ops.aten.conv2d.default)

    def at_nearest_levels(source):
        rounded, steps = copy.deepcopy(source), source.weight.flatten(1).abs().amax(1) / 127
        zeros = torch.zeros(8, dtype=torch.int32)
        torch.nn.init.zeros_(rounded.weight).add_(
            torch.fake_quantize_per_channel_affine(source.weight, steps, zeros, 0, -127, 127)
        )
        return rounded

    careful = copy.deepcopy(layer)
    rounder = Rounder(node, careful.weight, careful.bias, torch.device("cpu"))
    for case in seen.split(1):
        rounder.observe(case)
    rounder.round(5)  # which must leave no trace
    rounder.round(127)
    torch.testing.assert_close(at_nearest_levels(careful).weight, careful.weight)
    ours, usual = ((m(unseen) - layer(unseen)).norm() for m in (careful, at_nearest_levels(layer)))
    assert ours < 0.7 * usual


class Uneven(nn.Module):
    """One channel is 200 times as strong as the others, and another lies far below the knee."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.act = nn.Conv2d(4, 4, 3, padding=1), nn.Hardswish()
        self.second, self.third = nn.Conv2d(4, 4, 1), nn.Conv2d(4, 4, 1)
        self.head = nn.Linear(144, 4)
        with torch.no_grad():
            self.first.bias[0] = -500
            self.second.weight[0] *= 200
            self.third.weight[:, 0] /= 200
            self.head.weight *= 10

    def forward(self, x):
        x = self.third(self.second(self.act(self.first(x))).relu())
        return {"y": self.head(x.flatten(1))}


def exported(module, out, **options):
    options = {"cases": CASES, "gates": GATES, "calibration": CALIBRATION} | options
    return export.export_bundle(module, contract_of(SHAPE, y=(4,)), out, **options)


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    module = Uneven()
    return module, exported(module, tmp_path_factory.mktemp("tuned") / "b", ios=17)


@pytest.mark.parametrize("target", TARGETS)
def test_a_network_that_plain_int8_ruins_passes_wholly_in_int8(target, uneven):
    file = uneven[1].record.files[target]
    assert (file.precision, file.tuned, file.repair) == ("int8", True, None)
    gate = 4 * 6 * 6 if target == "coreml" else 0  # whose four weights Core ML leaves in float16
    assert file.multiply_adds.int8 == file.multiply_adds.total - gate
    assert {"first", "second", "third", "head"} <= file.modules.keys()


def test_without_tuning_that_network_fails(tmp_path):
    own = ModelSettings(tune=False)
    with pytest.raises(GateError, match="most harm"):
        exported(Uneven(), tmp_path / "b", targets=["onnx"], precision="int8", own=own)


def test_the_reference_is_the_users_module_which_is_left_as_it_was(uneven):
    module, bundle = uneven
    torch.testing.assert_close(module.state_dict(), Uneven().state_dict(), atol=0, rtol=0)
    wanted = Uneven()(torch.tensor(CASES))["y"].detach()
    np.testing.assert_allclose(bundle.expected()["y"], wanted, atol=1e-6)


def test_a_hard_swish_does_not_take_the_graph_out_of_int8(uneven):
    steps = Interpreter(str(uneven[1].model_path("tflite")))._get_ops_details()
    kinds = [step["op_name"] for step in steps]
    assert (kinds.count("QUANTIZE"), kinds.count("DEQUANTIZE")) == (1, 1)
    assert "HARD_SWISH" not in kinds
    nodes = onnx.load(uneven[1].model_path("onnx")).graph.node
    assert not {"HardSwish", "HardSigmoid"} & {node.op_type for node in nodes}


def test_onnx_weights_are_signed_and_too_small_to_overflow_16_bits(uneven):
    stored = map(
        onnx.numpy_helper.to_array, onnx.load(uneven[1].model_path("onnx")).graph.initializer
    )
    kernels = [values for values in stored if values.ndim > 1 and values.itemsize == 1]
    assert len(kernels) == 5
    for kernel in kernels:
        assert kernel.dtype == np.int8 and 2 * 255 * int(np.abs(kernel).max()) < 2**15


def test_a_module_that_is_kept_in_float_keeps_its_very_weights(tmp_path):
    own = ModelSettings(keep_float=("head",))
    bundle = exported(Uneven(), tmp_path / "b", targets=["onnx"], own=own)
    stored = map(onnx.numpy_helper.to_array, onnx.load(bundle.model_path("onnx")).graph.initializer)
    assert bundle.record.files["onnx"].tuned
    assert any(np.array_equal(values, Uneven().head.weight.detach()) for values in stored)


@pytest.mark.parametrize("kept", ["a", "norm"])
def test_a_convolution_and_its_norm_are_kept_in_float_together(kept, tmp_path):
    module, own = Wired(lambda m, x: F.hardswish(m.b(m.norm(x)))), ModelSettings(keep_float=(kept,))
    file = exported(module, tmp_path / "b", targets=["onnx"], own=own).record.files["onnx"]
    work = file.multiply_adds
    assert (file.tuned, file.repair) == (True, None)
    assert (work.total - work.int8, work.int8_weights_only) == (6 * 6 * 4 * 4 * 9, 0)


def test_tuning_twice_gives_the_same_weights_and_ranges():
    source = Source(Uneven(), contract_of(SHAPE, y=(4,)), calibration=CALIBRATION)
    first, second = (Tuning(source).rounded(127).tuned for _ in range(2))
    torch.testing.assert_close(first.program.state_dict, second.program.state_dict, atol=0, rtol=0)
    assert first.ranges == second.ranges


def test_a_graph_that_cannot_be_tuned_is_still_repaired(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr("toolkit_export.quantize.tuning.equalize", lambda *_: 1 / 0)
    file = exported(Uneven(), tmp_path / "b", targets=["onnx"]).record.files["onnx"]
    assert (file.precision, file.tuned, bool(file.repair)) == ("int8", False, True)
    assert "cannot be tuned" in capfd.readouterr().err
