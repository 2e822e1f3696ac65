"""Core ML packages from the real converter, interpreted and compared with PyTorch."""

import gc
import runpy
import weakref
from pathlib import Path

import coremltools
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import toolkit_export as export
from tests.export.toys import Applying, contract_of
from toolkit_export import formats
from toolkit_export.base.errors import GateError, InputError, UnavailableError
from toolkit_export.formats import core_ml_driver
from toolkit_export.formats.coreml.interpreter import InterpretedRunner
from toolkit_export.formats.coreml.program import load_program
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import convert
from toolkit_export.run.runners.host import RuntimeRefusal, open_runner

CONTRACT = contract_of(export.Image(name="picture", shape=(16, 16, 3)), y=(4,))
_RANDOM = np.random.default_rng(0)
_EXPOSURES = np.linspace(0.2, 1, 24).reshape(-1, 1, 1, 1)
CASES = (_RANDOM.integers(0, 256, (24, 16, 16, 3)) * _EXPOSURES).astype(np.uint8)


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(6, 8, 3), nn.ReLU6())
        self.branch = nn.Conv2d(8, 8, 3, padding=1)

    def forward(self, maps):
        maps = self.stem(maps)
        if maps.shape[-1] > 2:  # symbolic tracing, which some quantizers need, stops here
            maps = maps + self.branch(maps)
        return functional.max_pool2d(maps, 2)


class Balanced(nn.Module):
    """Float arithmetic on the picture, then a trunk, then a float head."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.trunk, self.head = Residual(), nn.Linear(32, 4)
        with torch.no_grad():
            for layer in self.trunk.stem[0], self.trunk.branch:
                step = layer.weight.abs().amax((1, 2, 3), keepdim=True) / 127
                layer.weight.copy_((layer.weight / step).round() * step)

    def forward(self, picture):
        maps = functional.avg_pool2d(picture[:, 2:14, 1:13].permute(0, 3, 1, 2), 2) + 1
        colour = maps[:, :, 1:5, ::2].mean((2, 3), keepdim=True)
        light = functional.avg_pool2d(maps.log(), 6).mean(1, keepdim=True)
        views = maps * torch.exp(-colour.log()), maps * torch.exp(-light)
        features = self.trunk(functional.relu6(3 * torch.cat(views, dim=1)))
        return {"y": self.head(features.flatten(1))}


def converted(folder, precision, ios, trunk="trunk", calibration=CASES, module=Balanced):
    source = Source(module(), CONTRACT, trunk, calibration, ios=ios)
    path = folder / "m.mlpackage"
    convert(source, "coreml", precision, path)
    error = np.abs(InterpretedRunner(path)(CASES)["y"] - source.reference(CASES)["y"]).max()
    return list(load_program(path)[1].functions["main"].operations), error


def rounded(operations):
    """The kinds of operation that read an 8-bit activation, in order."""
    readers = (op for op in operations if getattr(op.inputs.get("x"), "op", None))
    return [op.op_type for op in readers if op.x.op.op_type == "dequantize"]


@pytest.mark.parametrize(("ios", "int8_kernels"), [(16, 1), (17, 2)])
def test_a_negligible_kernel_is_rounded_only_for_int8_arithmetic(ios, int8_kernels, tmp_path):
    class Lopsided(nn.Module):
        def __init__(self):
            super().__init__()
            self.trunk = nn.Sequential(nn.Conv2d(3, 4, 1), nn.ReLU(), nn.Conv2d(4, 64, 16))

        def forward(self, picture):
            return {"y": self.trunk(picture.permute(0, 3, 1, 2) / 255).flatten(1)[:, :4]}

    operations, _ = converted(tmp_path, "int8", ios, module=Lopsided)
    sources = [op.weight.op.op_type for op in operations if op.op_type == "conv"]
    assert sources.count("constexpr_affine_dequantize") == int8_kernels and sources[1] != "const"


@pytest.mark.parametrize("ios", [16, 18])
def test_arithmetic_before_the_trunk_is_interpreted_as_pytorch_computes_it(ios, tmp_path):
    operations, error = converted(tmp_path, "float32", ios)
    kinds = {"slice_by_index", "reduce_mean", "avg_pool", "log", "exp", "mul", "relu6", "concat"}
    assert kinds <= {op.op_type for op in operations}
    assert error < 1e-5


@pytest.mark.parametrize(
    ("ios", "expected"),
    [
        (16, []),
        (17, ["conv", "clip", "conv", "add", "max_pool", "cast"]),
        (18, ["conv", "clip", "conv", "add", "max_pool", "cast"]),
    ],
)
def test_the_trunk_alone_has_8_bit_activations_from_ios_17(ios, expected, tmp_path):
    operations, error = converted(tmp_path, "int8", ios)
    assert rounded(operations) == expected
    assert error < 0.03

    layers = Balanced().trunk.stem[0], Balanced().trunk.branch
    convolutions = (op for op in operations if op.op_type == "conv")
    for layer, op in zip(layers, convolutions, strict=True):
        stored = op.weight.op.inputs.get("quantized_data") or op.weight.op.data
        tuned = 127 * layer.weight / layer.weight.abs().amax((1, 2, 3), keepdim=True)
        np.testing.assert_array_equal(stored.val, tuned.detach().round())


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.patches = nn.Conv2d(3, 4, 8, 8)
        self.token, self.positions = (nn.Parameter(torch.randn(1, n, 4)) for n in (1, 5))
        self.encoder = nn.TransformerEncoderLayer(4, 2, 8, activation="gelu", batch_first=True)

    def forward(self, picture):
        tokens = self.patches(picture.permute(0, 3, 1, 2) / 255).flatten(2).mT
        tokens = torch.cat([self.token.expand(tokens.shape[0], -1, -1), tokens], 1)
        return {"y": self.encoder(tokens + self.positions)[:, 0]}


def test_a_transformers_layers_have_8_bit_weights_and_its_token_and_positions_do_not(tmp_path):
    operations, error = converted(tmp_path, "int8", 18, trunk="", module=Transformer)
    decoded = (op.outputs[0] for op in operations if op.op_type.startswith("constexpr_"))
    readers = [reader.op_type for weight in decoded for reader in weight.child_ops]
    assert sorted(readers) == ["conv", *["linear"] * 4]
    assert error < 0.05


def test_activation_ranges_reach_the_lightest_calibration_picture(toys, tmp_path):
    source = Source(toys.module(0), toys.contract, "body", CASES, ios=17)
    convert(source, "coreml", "int8", tmp_path / "m.mlpackage")
    runner = InterpretedRunner(tmp_path / "m.mlpackage")
    first = next(op for op in runner.steps if op.op_type == "quantize")
    assert 255 * float(first.scale.val) == pytest.approx(CASES.max() / 255, rel=2e-3)
    levels = runner.tensors({"picture": CASES[-1]})[first.outputs[0].name]
    assert (levels.dtype, levels.max()) == (np.uint8, 255)


def test_the_gates_see_activations_that_calibration_clipped(toys, tmp_path):
    options = {"targets": ("coreml",), "precision": "int8", "ios": 17}
    toys.export(tmp_path / "fair", calibration=toys.cases, **options)
    with pytest.raises(GateError, match="largest difference"):
        toys.export(tmp_path / "dark", calibration=toys.cases // 16, **options)


def test_a_whole_module_can_be_the_trunk_and_needs_calibration(toys, tmp_path):
    source = Source(toys.module(0), toys.contract, "", toys.cases, ios=17)
    convert(source, "coreml", "int8", tmp_path / "whole.mlpackage")
    runner = InterpretedRunner(tmp_path / "whole.mlpackage")
    assert rounded(runner.steps) == ["conv", "avg_pool", "linear", "softmax"]
    expected = source.reference(toys.cases)["probability"]
    np.testing.assert_allclose(runner(toys.cases)["probability"], expected, atol=1e-2)
    with pytest.raises(InputError, match="needs calibration"):
        converted(tmp_path, "int8", 17, calibration=None)


@pytest.mark.parametrize(
    ("newest_specification", "refusal", "cause"),
    [(9, RuntimeRefusal, "Error compiling model"), (7, UnavailableError, "older than iOS 17")],
)
def test_a_package_that_macos_cannot_load_is_refused_when_opened(
    newest_specification, refusal, cause, tmp_path, monkeypatch
):
    class AppleRuntime:
        """Stands in for coremltools' native library, which exists only on macOS."""

        maximum_supported_specification_version = staticmethod(lambda: newest_specification)

        def __init__(self, *arguments):
            raise RuntimeError("Error compiling model")

    converted(tmp_path, "float16", 17)
    monkeypatch.setattr("coremltools.models.model._MLModelProxy", AppleRuntime)
    with pytest.raises(refusal, match=cause):
        open_runner(tmp_path / "m.mlpackage", core_ml_driver("CPU_ONLY"))


def test_macos_never_holds_the_last_reference_to_an_input_array(tmp_path, monkeypatch):
    lent = []

    class AppleRuntime:
        maximum_supported_specification_version = staticmethod(lambda: 9)

        def __init__(self, *arguments):
            pass

        def predict(self, inputs, state):
            lent.append(weakref.ref(inputs["x"]))
            return {"y": 2 * inputs["x"]}

        def get_load_duration_in_nano_seconds(self):
            return 0

    doubler = Source(Applying(lambda x: {"y": 2 * x}), contract_of((3,), y=(3,)))
    cases = np.arange(6, dtype=np.float32).reshape(2, 3)
    convert(doubler, "coreml", "float32", tmp_path / "m.mlpackage")
    monkeypatch.setattr("coremltools.models.model._MLModelProxy", AppleRuntime)
    outputs = open_runner(tmp_path / "m.mlpackage", core_ml_driver("CPU_ONLY"))(cases)
    gc.collect()
    np.testing.assert_array_equal(outputs["y"], 2 * cases)
    assert [array() is not None for array in lent] == [True, True]


def test_the_interpreter_rounds_to_half_precision(toys, tmp_path):
    convert(Source(toys.module(0), toys.contract), "coreml", "float16", tmp_path / "m.mlpackage")
    values = InterpretedRunner(tmp_path / "m.mlpackage")(toys.cases)["probability"]
    np.testing.assert_array_equal(values, values.astype(np.float16))


def test_every_compute_unit_of_the_host_lane_is_one_of_core_mls(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    asked = []

    def refuse(path, compute_units):
        asked.append(compute_units)
        raise UnavailableError

    monkeypatch.setattr(coremltools.models, "MLModel", refuse)
    on_a_mac = runpy.run_path(formats.__file__, run_name=formats.__name__)["FORMATS"]["coreml"]
    for driver in on_a_mac.cpu, *on_a_mac.accelerators:
        with pytest.raises(UnavailableError):
            open_runner(Path("m.mlpackage"), driver)
    units = coremltools.ComputeUnit
    assert asked == [units.CPU_ONLY, units.CPU_AND_GPU, units.CPU_AND_NE]
