"""What converters cannot do is named, and what they would rename or merge is bound as promised."""

import re
from collections import OrderedDict

import numpy as np
import pytest
import torch
from torch import nn

import toolkit_export as export
from tests.export.toys import contract_of
from toolkit_export.base.errors import GateError
from toolkit_export.formats import TARGETS
from toolkit_export.graph.failures import ConverterError
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import convert, converter
from toolkit_export.run.runners.host import open_runner

CASES = np.random.default_rng(0).normal(size=(4, 3, 3)).astype(np.float32)
GATES = export.within({"float32": 1e-4, "float16": 0.02, "int8": 0.1})


class Finishing(nn.Module):
    def __init__(self, finish):
        super().__init__()
        self.body, self.finish = nn.Linear(3, 3), finish

    def forward(self, x):
        return self.finish(self.body(x))


class Dividing(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.head = nn.Linear(3, 3), nn.Linear(3, 3)

    def forward(self, x):
        y = self.body(x).relu()
        return {"y": self.head(y / (y + y.flip(2) + 1e-4)).tanh()}


def exported(module, out, names=("y",), input_name="x", **options):
    taken = export.Features(name=input_name, shape=(3, 3))
    contract = contract_of(taken, "Odd", **dict.fromkeys(names, (3, 3)))
    return export.export_bundle(module, contract, out, cases=CASES, gates=GATES, **options)


def assigned(y):
    y[:, :, torch.tensor([0, 2])] = 1.0
    return {"y": y}


def subtracted(y):
    return {"y": torch.rsub(y, 1, alpha=2)}


def special(y):
    return {"y": torch.special.zeta(y.abs() + 2, 2.0)}


def scattered(y):
    return {"y": y.scatter(1, y.flip(2).argsort(1), y)}


def branching(y):
    return {"y": y if y.sum() > 0 else -y}


@pytest.mark.parametrize(
    ("target", "finish", "operation", "code"),
    [
        ("coreml", subtracted, "`rsub`", "torch.rsub(y, 1, alpha=2)"),
        *((target, special, "zeta`", "torch.special.zeta(") for target in TARGETS),
        *((target, branching, "", "y if y.sum() > 0") for target in TARGETS),
    ],
)
def test_a_failure_names_the_operation_and_the_line(target, finish, operation, code, tmp_path):
    with pytest.raises(ConverterError) as raised:
        exported(Finishing(finish), tmp_path / "b", targets=[target])
    opening, place, *_ = str(raised.value).splitlines()
    assert operation in opening
    assert f"{__file__}, line {finish.__code__.co_firstlineno + 1}: " in place and code in place


@pytest.mark.parametrize("target", TARGETS)
def test_a_torch_export_program_remembers_the_line(target, tmp_path):
    batch = ({0: torch.export.Dim.AUTO},)
    program = torch.export.export(Finishing(special), (torch.tensor(CASES),), dynamic_shapes=batch)
    module = torch.export.unflatten(program)
    module.check_input_constraints = False
    with pytest.raises(ConverterError, match=r"zeta`.*\n.*test_failures\.py, line \d+"):
        exported(module, tmp_path / "b", targets=[target])


class OfTheBatch(nn.Module):
    def forward(self, x):
        return {"y": x * x.argmax(0)}


def test_a_failure_in_the_native_part_of_tflites_converter_names_the_line(tmp_path):
    with pytest.raises(ConverterError, match=r"`reduce`.*\n.*failures\.py, line \d+: .*argmax"):
        exported(OfTheBatch(), tmp_path / "b", targets=["tflite"])


def test_an_operator_that_old_phones_lack_is_named_with_its_module(tmp_path):
    module = nn.Sequential(OrderedDict(stem=nn.Tanh(), head=Finishing(scattered)))
    with pytest.raises(GateError, match=r"STABLEHLO_SCATTER of version 1, needed in head \(test_"):
        exported(module, tmp_path / "b", targets=["tflite"], precision="float32")


def test_a_file_that_fails_as_it_runs_gives_way_to_the_next_precision(tmp_path, monkeypatch):
    monkeypatch.setattr(converter("tflite"), "_NEVER_IN_INT8", ())
    bundle = exported(Dividing(), tmp_path / "b", targets=["tflite"], calibration=CASES)
    file = bundle.record.files["tflite"]
    assert file.precision == "float16"
    assert re.search(r"The runtime cannot run Odd.tflite: .*\(DIV\)", file.rejected["int8"])


def test_a_divisor_that_int8_rounds_to_zero_does_not_stop_tflite(tmp_path):
    source = Source(Dividing(), contract_of((3, 3), y=(3, 3)), calibration=CASES)
    assert convert(source, "tflite", "int8", tmp_path / "m.tflite").precision == "int8"
    assert np.isfinite(open_runner(tmp_path / "m.tflite")(CASES)["y"]).all()


def test_an_assignment_through_whole_slices_reaches_core_ml(tmp_path):
    bundle = exported(Finishing(assigned), tmp_path / "b", targets=["coreml"])
    assert (open_runner(bundle.model_path("coreml"))(CASES)["y"][:, :, ::2] == 1).all()


def test_auto_goes_on_when_a_quantizer_fails_and_stores_no_path(tmp_path, monkeypatch, capfd):
    def broken(*_, **__):
        raise ValueError(f"cannot read {tmp_path}/ranges.json")

    converter("onnx")
    monkeypatch.setattr("onnxruntime.quantization.quantize_static", broken)
    module = Finishing(lambda y: {"y": y})
    bundle = exported(module, tmp_path / "b", targets=["onnx"], calibration=CASES)
    file = bundle.record.files["onnx"]
    assert file.precision == "float16"
    assert "ValueError: cannot read ranges.json" in file.rejected["int8"]
    assert "\n  test_failures.py, line " in file.rejected["int8"]
    assert "Traceback" not in capfd.readouterr().err


def test_reserved_names_and_one_tensor_under_two_are_bound_by_the_contract(tmp_path):
    names = "state", "twin", "state_workaround"
    module = Finishing(lambda y: {"state": y, "twin": y, "state_workaround": -y})
    bundle = exported(module, tmp_path / "b", names, "tensor", calibration=CASES)
    expected = module.body(torch.tensor(CASES)).detach().numpy()
    for target in TARGETS:
        answers = open_runner(bundle.model_path(target))({"tensor": CASES})
        assert answers.keys() == set(names)
        for name, sign in zip(names, (1, 1, -1), strict=True):
            np.testing.assert_allclose(answers[name], sign * expected, atol=0.1)
