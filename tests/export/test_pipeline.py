import re
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

import toolkit_export as export
from tests.export.toys import Applying, contract_of
from toolkit_export.base.errors import GateError, InputError, UnavailableError
from toolkit_export.check.reports.layout import circumstances
from toolkit_export.formats.coreml.interpreter import InterpretedRunner
from toolkit_export.formats.coreml.operations import OPERATIONS
from toolkit_export.formats.saved import hold_to_contract
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import convert, converter
from toolkit_export.run.runners.host import open_runner


def test_a_toy_classifier_is_exported_to_all_formats_and_checked(toys, tmp_path):
    bundle = toys.export(tmp_path / "b", ("coreml", "tflite", "onnx"), calibration=toys.cases)
    assert {file.precision for file in bundle.record.files.values()} == {"int8"}
    report = export.check_bundle(export.open_bundle(tmp_path / "b"), toys.gates)
    assert [verdict.status for verdict in report.verdicts] == ["passed"] * 3
    with torch.no_grad():
        expected = toys.module(0)(torch.tensor(toys.cases).float())["probability"]
    for target in bundle.record.files:
        answers = open_runner(bundle.model_path(target))(toys.cases)
        np.testing.assert_allclose(answers["probability"], expected, atol=1e-2)


class PartlyQuantizable(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU())
        self.rest = nn.Sequential(nn.Conv2d(4, 8, 7, 7), nn.ReLU(), nn.Flatten(), nn.Linear(32, 4))

    def forward(self, picture):
        scores = self.rest(self.body(picture.permute(0, 3, 1, 2) / 255))
        return {"probability": scores, "top": scores.amax(1, keepdim=True)}


@pytest.mark.parametrize(
    ("target", "kept"),
    [
        ("coreml", "1 conv, 1 linear"),
        ("tflite", "1 CONV_2D, 1 FULLY_CONNECTED"),
        ("onnx", "1 Conv, 1 Gemm"),
    ],
)
def test_an_int8_file_says_which_layers_stayed_in_float(target, kept, toys, tmp_path):
    options = {"module": PartlyQuantizable(), "precision": "int8", "calibration": toys.cases}
    toys.export(tmp_path / "b", [target], **options)
    report = export.check_bundle(export.open_bundle(tmp_path / "b"), toys.gates)
    words = f"108 of its 1,804 weights are int8; float32 layers: {kept}"
    assert report.finer_layers == {target: words}
    assert f"The {target} file: {words}." in circumstances(report)


def test_a_newer_ios_is_not_ignored_when_core_ml_is_left_out(toys, tmp_path):
    toys.export(tmp_path / "b", ("coreml",), precision="float32")
    with pytest.raises(InputError, match=r"iOS 18 was asked for.* is for iOS 16"):
        toys.export(tmp_path / "b", ("onnx",), ios=18)


def test_auto_takes_the_first_precision_that_passes_and_says_why(toys, tmp_path, capfd):
    gates = export.within({"float32": 1e-5, "float16": 1e-3, "int8": 1e-9})
    file = toys.export(tmp_path / "b", gates=gates, calibration=toys.cases).record.files["onnx"]
    assert (file.precision, list(file.rejected)) == ("float16", ["int8"])
    assert "int8 failed, so trying float16" in capfd.readouterr().err


def test_a_failed_gate_leaves_no_bundle(toys, tmp_path):
    with pytest.raises(GateError, match=r"probability: largest difference is .*, limit 1e-09"):
        toys.export(tmp_path / "b", precision="float16", gates=export.within({"float16": 1e-9}))
    assert list(tmp_path.iterdir()) == []


def test_a_converter_without_a_build_says_so(toys, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "toolkit_export.formats.tflite.convert", raising=False)
    monkeypatch.setitem(sys.modules, "litert_torch", None)
    with pytest.raises(UnavailableError, match="has builds for Linux x86-64 and Apple silicon"):
        toys.export(tmp_path / "b", ("onnx", "tflite"))


class Maps(nn.Module):
    def __init__(self, finish):
        super().__init__()
        self.body, self.finish = nn.Conv2d(3, 4, 3, padding=1), finish

    def forward(self, picture):
        return {"mask": self.finish(self.body(picture.permute(0, 3, 1, 2) / 255))}


def export_maps(toys, out, finish, shape, **options):
    contract = contract_of(*toys.contract.inputs, mask=shape)
    return toys.export(out, module=Maps(finish), contract=contract, trunk="", **options)


@pytest.mark.parametrize(
    ("finish", "shape", "found"),
    [
        (lambda maps: maps.mean((1, 2, 3))[:, None], (2,), "(1,)"),
        (lambda maps: maps, (16, 16, 4), "(4, 16, 16)"),
        (lambda maps: maps.flatten(1), (16, 16, 4), "(1024,)"),
        (lambda maps: maps.mean((2, 3)).T, (4,), "(4, 24) for a batch of 24"),
    ],
)
def test_an_output_of_another_size_or_layout_is_refused(finish, shape, found, toys, tmp_path):
    message = f"`mask` has shape {found}, and the contract says {shape}"
    with pytest.raises(InputError, match=re.escape(message)):
        export_maps(toys, tmp_path / "b", finish, shape)


def test_axes_of_length_one_are_adapted(toys, tmp_path):
    bundle = export_maps(
        toys, tmp_path / "b", lambda maps: maps.mean((2, 3), True), (4,), precision="float32"
    )
    assert bundle.expected()["mask"].shape == (24, 4)


def test_the_host_shows_an_overflow_in_an_onnx_float16_file(toys, tmp_path):
    def overflowing(maps):  # up to 10⁶ on the way, and about 1 at the end
        return ((maps + 1000) ** 2).sqrt().mean((2, 3)) / 1000

    gates = export.within({"float32": 1e-5, "float16": 1e-2})
    file = export_maps(toys, tmp_path / "b", overflowing, (4,), gates=gates).record.files["onnx"]
    assert file.precision == "float32"
    assert "NaN or infinity is 24" in file.rejected["float16"]


def test_an_onnx_float16_file_is_judged_natively_and_rounded(toys, tmp_path):
    bundle = toys.export(tmp_path / "b", precision="float16")
    report = export.check_bundle(bundle, toys.gates, max_latency_ms=1e6)
    ran = [(v.setting.execution, v.setting.arithmetic, v.status) for v in report.verdicts]
    assert ran == [("native", "float32", "passed"), ("emulated", "float16", "passed")]
    assert report.exit_code == 0 and report.latency[1].median_ms is None


def test_a_saved_file_is_held_to_the_contract(toys, toy_bundle):
    saved = converter("onnx").inspect(toy_bundle.model_path("onnx"))
    source = Source(toys.module(0), toys.contract)
    hold_to_contract(saved, source, "float32")
    renamed = dict(zip(("best", "top"), saved.outputs.values(), strict=True))
    for changes, cause in [
        ({"outputs": renamed}, "`probability` is missing"),
        ({"precision": "float16"}, "weights are float16"),
        ({"requires": "iOS 17"}, "needs iOS 17, not iOS 16"),
    ]:
        with pytest.raises(GateError, match=cause):
            hold_to_contract(replace(saved, **changes), source, "float32")
    with pytest.raises(GateError, match="none of its layers has int8 weights"):
        hold_to_contract(replace(saved, precision="int8"), source, "int8")


SUMS = Source(Applying(lambda x: {"y": torch.cumsum(x, 1)}), contract_of((3,), y=(3,)))


def test_an_operation_that_the_interpreter_does_not_know_is_an_error(tmp_path, monkeypatch):
    convert(SUMS, "coreml", "float32", tmp_path / "m.mlpackage")
    monkeypatch.delitem(OPERATIONS, "cumsum")
    with pytest.raises(UnavailableError, match="`cumsum`"):
        InterpretedRunner(tmp_path / "m.mlpackage")


def test_an_operator_too_new_for_the_oldest_runtime_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(converter("tflite").NEWEST_VERSIONS, "CUMSUM", 0)
    with pytest.raises(GateError, match=r"2\.14 has no CUMSUM of version 1"):
        convert(SUMS, "tflite", "float32", tmp_path / "m.tflite")
