"""`bench --profile`, and what a failed latency gate names."""

import inspect
import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import torch
from coremltools.models import compute_plan
from torch import nn

import toolkit_export as export
from tests.export.toys import contract_of
from toolkit_export.check.profile import profile
from toolkit_export.formats import FORMATS, TARGETS, core_ml_driver
from toolkit_export.formats.coreml import profile as core_ml_profile
from toolkit_export.formats.coreml.program import computing_operations, load_program
from toolkit_export.formats.coreml.run import CoreMLRunner
from toolkit_export.formats.onnx import profile as onnx_profile
from toolkit_export.graph.lines import line_in
from toolkit_export.graph.modules import place_of_node
from toolkit_export.graph.source import Source

CONTRACT = contract_of(export.Image(name="picture", shape=(64, 64, 3)), scores=(8,))
CASES = np.random.default_rng(0).integers(0, 256, (4, 64, 64, 3), dtype=np.uint8)
GATES = export.within({"float32": 1e-4, "float16": 1, "int8": 1})


class Block(nn.Module):
    def __init__(self, kernel):
        super().__init__()
        self.conv = nn.Conv2d(16, 16, kernel, padding=kernel // 2)
        self.norm, self.act = nn.BatchNorm2d(16), nn.ReLU()

    def forward(self, x):
        return x + self.act(self.norm(self.conv(x)))


class Net(nn.Module):
    def __init__(self, kernel=3):
        super().__init__()
        self.stem, self.head = nn.Conv2d(3, 16, 3, 2, 1), nn.Linear(16, 8)
        self.blocks = nn.ModuleList([Block(3), Block(kernel), Block(3)])

    def forward(self, picture):
        x = self.stem(picture.permute(0, 3, 1, 2) / 255)
        x = self.blocks[1](self.blocks[0](x))
        x = torch.cumsum(x, 2)  # neither XNNPACK nor any quantizer has it
        x = self.blocks[2](x)
        return {"scores": self.head(x.mean((2, 3)) / 32)}


def line_of(code, module=Net):
    lines, first = inspect.getsourcelines(module)
    return f"test_profile.py:{first + next(n for n, text in enumerate(lines) if code in text)}"


def exported(module, out, targets):
    options = {"cases": CASES, "calibration": CASES, "gates": GATES, "precision": "int8", "ios": 17}
    return export.export_bundle(module.eval(), CONTRACT, out, targets=targets, **options)


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return exported(Net(), tmp_path_factory.mktemp("net") / "bundle", TARGETS)


@pytest.fixture(scope="module")
def heavier(tmp_path_factory):
    """One layer does over a hundred times the work."""
    return exported(Net(33), tmp_path_factory.mktemp("heavier") / "bundle", ["tflite", "onnx"])


def without(bundle, folder, *fields):
    """A copy, as a release that did not record those would have written it."""
    record = shutil.copytree(bundle.folder, folder) / "bundle.json"
    content = json.loads(record.read_text())
    for file in content["files"].values():
        file.update({field: {} for field in fields})
    record.write_text(json.dumps(content))
    return folder


@pytest.mark.parametrize("target", TARGETS)
def test_each_layer_has_its_module_and_line_and_the_top_modules_own_steps_their_line(
    bundle, target
):
    steps = profile(bundle, target, FORMATS[target].cpu, 0)
    layers = [s for s in steps if s.kind.lower() in ("conv", "conv_2d") and s.computing == "int8"]
    in_block = line_of("self.conv(x)", Block)
    assert [*dict.fromkeys((step.module, step.line) for step in layers)] == [
        ("stem", line_of("self.stem(")),
        *((f"blocks.{n}.conv", in_block) for n in range(3)),
    ]
    sums = {(s.module, s.line, s.computing == "int8") for s in steps if s.kind.lower() == "cumsum"}
    assert sums == {("", line_of("cumsum"), False)}
    assert all(step.line for step in steps)


def test_it_says_where_a_file_leaves_the_accelerator_and_int8(bundle, cli):
    outcome = cli("bench", bundle.folder, "--profile", "--target", "tflite")
    text, place = " ".join(outcome.out.split()), f"CUMSUM in {line_of('cumsum')}"
    assert f"LiteRT's own kernels: {place}." in text
    assert place in text.partition("leaves int8 2 times")[2]  # the other is the last layer
    assert "blocks.1.conv CONV_2D, int8" in text and "model itself" not in text


def test_json_has_every_step_and_none_unless_asked(bundle, cli):
    arguments = "bench", bundle.folder, "--json", "--target", "onnx"
    ((asked,), (plain,)) = (json.loads(cli(*arguments, *more).out) for more in (["--profile"], []))
    assert {"stem", "head"} < {step["module"] for step in asked["profile"]}
    assert plain["profile"] is None


@pytest.mark.parametrize("target", ["tflite", "onnx"])
def test_failed_latency_gates_name_the_layer(bundle, heavier, target):
    settings = {"targets": [target], "baseline": bundle, "max_latency_ms": 1e-6}
    budget, baseline = export.check_bundle(heavier, GATES, **settings).latency
    place = f"blocks.1.conv ({line_of('self.conv(x)', Block)})"
    assert budget.failures[1].startswith(f"{place} takes")
    assert baseline.failures[1].startswith(f"{place} got slower")


def test_a_gate_keeps_its_verdict_if_the_profiler_fails(bundle, monkeypatch):
    monkeypatch.setattr("toolkit_export.formats.onnx.profile.steps", lambda *_: 1 / 0)
    (verdict,) = export.check_bundle(bundle, GATES, targets=["onnx"], max_latency_ms=1e-6).latency
    assert verdict.status == "failed" and "cannot profile Toy.onnx" in verdict.causes[0]


def test_a_branch_is_one_step(tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 18]>
        branching (float[1, 1] x) => (float[1, 1] y) {
            sine = Sin(x)
            chosen = Greater(sine, x)
            y = If(chosen) <
                then_branch = a () => (float[1, 1] one) { one = Exp(sine) },
                else_branch = b () => (float[1, 1] other) { other = Cos(sine) }
            >
        }""")
    onnx.save(model, path := tmp_path / "m.onnx")
    steps = onnx_profile.steps(path, FORMATS["onnx"].cpu, {"x": np.ones(1)}, 0)
    assert [step.kind for step in steps] == ["Sin", "Greater", "If"]


def test_a_baseline_without_modules_is_compared_by_kind_of_operator(bundle, heavier, tmp_path):
    older = without(bundle, tmp_path / "older", "modules", "lines")
    (verdict,) = export.check_bundle(heavier, GATES, targets=["onnx"], baseline=older).latency
    assert verdict.causes[0].startswith("blocks.1.conv") and "in all Conv" in verdict.causes[0]


def test_an_older_bundle_is_profiled_with_what_it_has(bundle, tmp_path, cli):
    older = without(bundle, tmp_path / "older", "lines")
    text = " ".join(cli("bench", older, "--profile", "--target", "tflite").out.split())
    assert "blocks.1.conv" in text and "CUMSUM (operator" in text and "no source lines" in text


def test_a_block_without_gradients_has_its_first_line():
    class Frozen(nn.Module):
        def forward(self, x):
            with torch.no_grad():
                return {"y": x.exp()}

    source = Source(Frozen(), contract_of((3,), y=(3,)))
    places = {place_of_node(node, source) for node in source.program.graph.nodes}
    assert ("", line_of("exp", Frozen)) in places


def test_the_record_has_no_folder_of_this_machine(bundle):
    assert str(Path(__file__).parent) not in (bundle.folder / "bundle.json").read_text()


@pytest.mark.parametrize(
    ("file", "line"),
    [
        (r"C:\Users\someone\nets\small.py", "small.py:7"),
        (r"C:\venv\Lib\site-packages\torch\nn\modules\conv.py", "outer.py:3"),
        ("/home/someone/small.py", "small.py:7"),
        ("<eval_with_key>.4", "outer.py:3"),
        (json.decoder.__file__, "json/decoder.py:7"),
    ],
)
def test_a_line_is_named_from_its_package_and_is_never_pytorchs(file, line):
    stack = f'File "/a/outer.py", line 3, in forward\n  f()\nFile "{file}", line 7, in forward\n'
    assert line_in(stack, ours_too=False) == line


@pytest.mark.skipif(sys.platform == "darwin", reason="Core ML runs there")
def test_core_ml_has_no_times_off_a_mac(bundle, cli):
    text = " ".join(cli("bench", bundle.folder, "--profile", "--target", "coreml").out.split())
    assert "Not run: its times" in text and "Share" not in text and "leaves int8" in text


def test_core_mls_plan_gives_units_and_shares(bundle, monkeypatch):
    """With a stand-in for the plan, which needs a Mac."""
    kinds = {
        op.outputs[0].name: op.op_type
        for op in computing_operations(load_program(bundle.model_path("coreml"))[1])
    }
    named = [
        SimpleNamespace(outputs=[SimpleNamespace(name=n)], operator_name=kind)
        for n, kind in kinds.items()
    ]

    def usage(op):
        unit = "MLCPUComputeDevice" if op.operator_name == "cumsum" else "MLGPUComputeDevice"
        return SimpleNamespace(preferred_compute_device=type(unit, (), {})())

    main = SimpleNamespace(block=SimpleNamespace(operations=named))
    plan = SimpleNamespace(
        model_structure=SimpleNamespace(program=SimpleNamespace(functions={"main": main})),
        get_compute_device_usage_for_mlprogram_operation=usage,
        get_estimated_cost_for_mlprogram_operation=lambda op: compute_plan.MLComputePlanCost(
            0.25 * (op.operator_name == "conv")
        ),
    )

    class OnAMac(CoreMLRunner):
        def __init__(self, *_):
            self._units, self._model = None, SimpleNamespace(get_compiled_model_path=str)

        def timed(self, case):
            return {}, [8.0]

    monkeypatch.setattr(core_ml_profile, "CoreMLRunner", OnAMac)
    monkeypatch.setattr("platform.mac_ver", lambda: ("15.1",))
    monkeypatch.setattr(compute_plan.MLComputePlan, "load_from_path", lambda *_, **__: plan)
    steps = profile(bundle, "coreml", core_ml_driver("CPU_AND_GPU", "gpu"), 0)
    assert [step.line for step in steps if not step.accelerated] == [line_of("cumsum")]
    assert {step.module: step.ms for step in steps if step.ms}["blocks.2.conv"] == 2
