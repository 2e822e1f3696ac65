"""The GPU lane names the operator that it fails at, and the module that the operator is from."""

import re

import numpy as np
import pytest
import torch
from torch import nn

import toolkit_export as export
from tests.export.toys import Applying, contract_of
from toolkit_export.base.errors import GateError

pytestmark = pytest.mark.mobile

CASES = np.random.default_rng(0).uniform(-1, 1, (8, 4, 6, 6)).astype(np.float32)
GATES = export.within({"float32": 1e-3, "float16": 0.1, "int8": 0.1})


class Around(nn.Module):
    def __init__(self, function):
        super().__init__()
        torch.manual_seed(0)
        self.stem = nn.Sequential(nn.Conv2d(4, 4, 1), nn.ReLU(), nn.Conv2d(4, 4, 1))
        self.steps = nn.ModuleList(
            [Applying(torch.tanh), Applying(function), Applying(torch.sigmoid)]
        )
        self.head = nn.Conv2d(4, 4, 1)

    def forward(self, x):
        x = self.stem(x)
        for step in self.steps:
            x = step(x)
        return {"y": self.head(x)}


def failures_on_the_gpu(function, out, precision="float32"):
    contract = contract_of((4, 6, 6), y=(4, 6, 6))
    options = {"cases": CASES, "calibration": CASES, "gates": GATES, "trunk": "stem"}
    options |= {"targets": ["tflite"], "precision": precision}
    export.export_bundle(Around(function), contract, out, **options)
    report = export.check_bundle(export.open_bundle(out), GATES, ["gpu"])
    return ["\n".join(verdict.failures) for verdict in report.verdicts]


def test_a_refused_operator_is_named_with_its_module(tmp_path):
    named = r"Refused: RELU_0_TO_1 \(operator \d+\) in steps\.1 \(test_gpu_faults.py:\d+\)$"
    for failures in failures_on_the_gpu(lambda x: x.clamp(0, 1), tmp_path / "b"):
        assert re.search(named, failures)
    with pytest.raises(GateError, match=named):
        export.bench_bundle(tmp_path / "b", ["gpu"], profile=True)


def test_among_many_of_its_kind_the_refused_operator_is_found(tmp_path):
    def shuffled(x):
        x = x.reshape(-1, 6, 4, 6).softmax(3).reshape(-1, 8, 2, 9).softmax(3)
        return x.reshape(-1, 4, 6, 6).softmax(3)

    class Wide(nn.Module):  # the GPU takes no tensor of seven axes
        def forward(self, x):
            return x.reshape(-1, 2, 2, 2, 3, 2, 3).cumsum(4).reshape(-1, 4, 6, 6)

    steps = nn.Sequential(Applying(shuffled), Wide(), Applying(shuffled))
    failures, _ = failures_on_the_gpu(steps, tmp_path / "b")
    assert re.search(r"first refused: RESHAPE \(operator \d+\) in steps\.1\.function\.1", failures)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_the_operator_that_overflows_in_half_precision_is_named(precision, tmp_path):
    def overflowing(x):  # e¹⁴ is 1.2 million
        return nn.functional.max_pool2d((x + 14).exp(), 3, 1, 1).log() - 14

    full, half = failures_on_the_gpu(overflowing, tmp_path / "b", precision)
    assert not full
    assert re.search(
        r"CPU's values at EXP \(operator \d+\) in steps\.1 \(test_gpu_faults.py:\d+\): ", half
    )
