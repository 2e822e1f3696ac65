"""Networks with one planted fault, which int8 cannot bear: the answer is known beforehand."""

import re
from collections import OrderedDict

import numpy as np
import pytest
import torch
from torch import nn

import toolkit_export as export
from tests.export.toys import Applying, contract_of
from toolkit_export.base.errors import GateError
from toolkit_export.check.reports.layout import circumstances
from toolkit_export.formats import TARGETS
from toolkit_export.graph.layer_graph import LayerGraph
from toolkit_export.graph.plan import Level, Plan, Scheme
from toolkit_export.graph.source import Source
from toolkit_export.pipeline import PrivateCases
from toolkit_export.quantize.conversion import Conversion
from toolkit_export.quantize.harm import measure
from toolkit_export.quantize.plans import ranking
from toolkit_export.settings import ModelSettings

CONTRACT = contract_of((4, 6, 6), y=(4,))
CALIBRATION, CASES = np.random.default_rng(0).uniform(-1, 1, (2, 48, 4, 6, 6)).astype(np.float32)
GATES = export.within({"float32": 1e-4, "float16": 0.02, "int8": 0.05})
MULTIPLY_ADDS = 5 * (6 * 6 * 4 * 4 * 9) + 144 * 4


class Planted(nn.Module):
    """Five like blocks and a linear head. The third block's first channel is always 0 or 300."""

    def __init__(self, fault):
        super().__init__()
        torch.manual_seed(0)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                OrderedDict(
                    conv=nn.Conv2d(4, 4, 3, padding=1), norm=nn.BatchNorm2d(4), act=nn.ReLU()
                )
            )
            for _ in range(5)
        )
        self.head = nn.Linear(144, 4)
        with torch.no_grad():
            for block in self.blocks:
                nn.init.kaiming_normal_(block.conv.weight)
            third, fourth = self.blocks[2].conv, self.blocks[3].conv
            third.weight[0] = 0
            if fault == "activations":  # nothing reads the channel, but it takes up the range
                third.bias[0], fourth.weight[:, 0] = 300, 0
            else:  # it adds nothing, but its weights take up the range
                third.bias[0], fourth.weight[:, 0] = 0, 100

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return {"y": self.head(x.flatten(1))}


def exported(module, out, contract=CONTRACT, **options):
    options = {"cases": CASES, "gates": GATES, "calibration": CALIBRATION} | options
    options.setdefault("own", ModelSettings(tune=False))
    return export.export_bundle(module, contract, out, **options)


@pytest.fixture(scope="module")
def bad_activations(tmp_path_factory):
    return exported(Planted("activations"), tmp_path_factory.mktemp("repair") / "b", ios=17)


@pytest.mark.parametrize(
    ("target", "blamed", "in_float", "float_activations"),
    [
        ("coreml", "blocks.3.conv", [], ["blocks.3.conv"]),  # it rounds only what enters a layer
        ("tflite", "blocks.2.conv", ["blocks.2.conv", "blocks.3.conv"], []),  # too narrow for less
        ("onnx", "blocks.2.conv", [], ["blocks.2.conv", "blocks.3.conv"]),
    ],
)
def test_only_the_layers_at_a_tensor_with_an_outlier_leave_int8(
    target, blamed, in_float, float_activations, bad_activations
):
    file = bad_activations.record.files[target]
    repair, worst = file.repair, file.repair.ranking[0]
    assert (file.precision, worst.layer) == ("int8", blamed)
    assert worst.activations > 10 * worst.weights
    assert (repair.in_float, repair.float_activations) == (in_float, float_activations)
    work, one = file.multiply_adds, 6 * 6 * 4 * 4 * 9
    weights_only = one * len(float_activations)
    assert (work.total, work.int8_weights_only) == (MULTIPLY_ADDS, weights_only)
    assert work.int8 == MULTIPLY_ADDS - weights_only - one * len(in_float)


def test_a_check_passes_the_repaired_files_and_says_what_was_kept_and_its_cost(bad_activations):
    report = export.check_bundle(export.open_bundle(bad_activations.folder), GATES)
    assert report.status == "passed"
    text = "\n".join(circumstances(report))
    assert "tflite file: 60.9% of its 26,496 multiply-adds are in int8." in text
    assert "60.9% of its 26,496 multiply-adds are in int8; 39.1% are in float, from 8-bit" in text
    assert "2 layers in float (blocks.2.conv, blocks.3.conv)" in text
    assert re.search(r"tflite file: the repair makes it [\d.]+ times as large", text)


def test_a_torch_export_program_has_its_bad_weights_kept_by_their_own_name(tmp_path):
    batch = {"x": {0: torch.export.Dim.AUTO}}
    program = torch.export.export(
        Planted("weights").eval(), (torch.zeros(2, 4, 6, 6),), None, dynamic_shapes=batch
    )
    module = Applying(torch.export.unflatten(program))
    module.function.check_input_constraints = False
    bundle = exported(module, tmp_path / "b", trunk="function", root="function")
    for target in TARGETS:
        repair = bundle.record.files[target].repair
        assert (repair.in_float, repair.float_activations) == (["blocks.3.conv"], []), target
        assert "blocks.3.conv: " in str(repair.ranking[0]) and "its weights" in str(
            repair.ranking[0]
        )


def test_the_estimated_harm_is_what_rounding_that_layer_alone_does():
    module, inputs = Planted("none").eval(), torch.tensor(CALIBRATION)
    module.blocks[3].conv.weight.data[:, 0] = 3
    source = Source(module, CONTRACT, calibration=CALIBRATION)
    harms = ranking(measure(LayerGraph(source), source), Scheme(None))
    assert len(harms) == 6
    exact = module(inputs)["y"].detach()
    for harm in harms:
        weight = module.get_submodule(harm.layer).weight
        before, steps = weight.data, weight.data.flatten(1).abs().amax(1).clamp(min=1e-9) / 127
        zeros = torch.zeros(len(steps), dtype=torch.int32)
        weight.data = torch.fake_quantize_per_channel_affine(before, steps, zeros, 0, -127, 127)
        errors = (module(inputs)["y"].detach() - exact).norm(dim=1) / exact.norm(dim=1)
        weight.data = before
        assert harm.weights == pytest.approx(errors.square().mean().sqrt().item(), rel=0.4)


def test_int8_that_was_asked_for_is_not_repaired_and_shows_the_ranking(tmp_path):
    with pytest.raises(GateError, match=r"most harm.*\n  blocks\.3\.conv: \d+%, mostly from its w"):
        exported(Planted("weights"), tmp_path / "b", targets=["onnx"], precision="int8")


def test_a_repair_starts_from_what_the_user_keeps_in_float(tmp_path):
    own = ModelSettings(keep_float=("blocks.0.norm",), tune=False)
    bundle = exported(Planted("weights"), tmp_path / "b", targets=["onnx"], own=own)
    assert bundle.record.files["onnx"].repair.in_float == ["blocks.0.conv", "blocks.3.conv"]


def test_a_lost_cause_is_given_up_after_one_trial(tmp_path, capfd):
    gates = export.within({"float16": 0.02, "int8": 1e-6})
    bundle = exported(Planted("weights"), tmp_path / "b", targets=["onnx"], gates=gates)
    file = bundle.record.files["onnx"]
    assert (file.precision, file.repair) == ("float16", None)
    assert "25% of the multiply-adds" in file.rejected["int8"]
    assert capfd.readouterr().err.count("Trying onnx int8") == 1


def test_held_out_cases_overrule_the_calibration_inputs(tmp_path):
    beyond = PrivateCases("brighter cases", 4 * CASES, export.within({"float16": 0.1, "int8": 0.1}))
    bundle = exported(Planted("weights"), tmp_path / "b", targets=["tflite"], private=beyond)
    file = bundle.record.files["tflite"]
    assert file.precision == "float16"
    assert "still fails. On the brighter cases" in file.rejected["int8"]


def test_a_repairs_size_may_drop_it_and_its_time_is_only_told(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr("toolkit_export.quantize.repair.FEWEST_MULTIPLY_ADDS", 0)
    monkeypatch.setattr("toolkit_export.quantize.repair.median_times", lambda *_: [15.0, 10.0])
    file = exported(Planted("weights"), tmp_path / "a", targets=["onnx"]).record.files["onnx"]
    assert file.precision == "float16"
    assert "times as large as float32" in file.rejected["int8"]
    monkeypatch.setattr("toolkit_export.quantize.repair._FLOAT16_SIZE", 10)
    file = exported(Planted("weights"), tmp_path / "b", targets=["onnx"]).record.files["onnx"]
    assert (file.precision, file.repair.time_to_float32) == ("int8", None)
    assert "takes 1.50 times as long as float32" in capfd.readouterr().err


class Sharing(nn.Module):
    """One output is what enters the trunk, and another reads that. A third has its weights."""

    def __init__(self):
        super().__init__()
        self.trunk, self.twin = nn.Conv2d(4, 4, 1), nn.Conv2d(4, 4, 1)
        self.twin.load_state_dict(self.trunk.state_dict())

    def forward(self, x):
        scaled = x / 3
        return {"y": self.trunk(scaled), "scaled": scaled, "twin": self.twin(x) + scaled}


def test_onnx_rounds_nothing_outside_the_trunk(tmp_path):
    contract = contract_of((4, 6, 6), **dict.fromkeys(("y", "scaled", "twin"), (4, 6, 6)))
    options = {"targets": ["onnx"], "calibration": CASES, "trunk": "trunk"}
    bundle = exported(Sharing(), tmp_path / "b", contract, **options)
    errors = {f.output: f.value for f in bundle.record.files["onnx"].parity[0].findings[:3]}
    assert max(errors["scaled"], errors["twin"]) < 1e-6 < 1e-4 < errors["y"]


def test_onnx_quantizes_many_norms_whose_constants_are_equal(tmp_path):
    blocks = [layer for _ in range(30) for layer in (nn.Conv2d(4, 4, 1), nn.GroupNorm(2, 4))]
    module = Planted("none")
    module.blocks = nn.ModuleList(blocks)
    source = Source(module, CONTRACT, calibration=CALIBRATION[:4])
    work = Conversion(source, "onnx").write("int8", tmp_path / "m.onnx").multiply_adds
    assert work.int8 == work.total == 30 * 6 * 6 * 4 * 4 + 144 * 4


def test_a_channel_with_faint_weights_keeps_its_bias_in_tflite(tmp_path):
    module = Planted("weights")
    with torch.no_grad():
        module.blocks[3].conv.weight[:, 0] = 0
        module.blocks[1].conv.weight[1] *= 1e-9
        module.blocks[1].conv.bias[1] = 1
    file = exported(module, tmp_path / "b", targets=["tflite"]).record.files["tflite"]
    assert (file.precision, file.repair) == ("int8", None)


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(6)
        nn.init.uniform_(self.norm.weight, 1, 2)
        self.query, self.key, self.value = nn.Linear(6, 6), nn.Linear(6, 6), nn.Linear(6, 6)

    def forward(self, x):
        x = self.norm(x.flatten(1, 2))
        mixed = (self.query(x) @ self.key(x).mT).softmax(2) @ self.value(x)
        return {"y": mixed.mean(1)[:, :4]}


def test_a_linear_layer_follows_its_own_plan_and_not_that_of_a_normalisation_in_it(tmp_path):
    source = Source(Attending(), CONTRACT, calibration=CALIBRATION[:4])
    graph = LayerGraph(source)
    levels = {layer: Level.FLOAT for layer in graph.layers if layer.name != "key"}
    plan = Plan(levels, graph.owners)
    saved = Conversion(source, "tflite").write("int8", tmp_path / "m.tflite", plan)
    assert saved.multiply_adds.int8 == 24 * 6 * 6
