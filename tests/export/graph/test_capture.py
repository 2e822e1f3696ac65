"""One graph of a module serves every format. `tests/export/operations.py` tries its rewrites."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from tests.export.toys import Applying, contract_of
from toolkit_export.formats import FORMATS, TARGETS
from toolkit_export.formats.coreml.lowering import lowered
from toolkit_export.graph.failures import ConverterError
from toolkit_export.graph.layer_graph import LayerGraph, kind
from toolkit_export.graph.modules import paths_of
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import convert
from toolkit_export.run.runners.host import open_runner

CASES = np.float32([[2, 0, 0, 3], [1, 4, 5, 0]])


def source_of(function):
    contract = contract_of((4,), y=(4,))
    return Source(nn.Sequential(Applying(function), Applying(lambda y: {"y": y})), contract)


def answers(source, target, folder):
    convert(source, target, "float32", path := folder / f"m{FORMATS[target].suffix}")
    return open_runner(path)(CASES)["y"]


class Reading(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.tensor(3.0))
        self.register_buffer("on", torch.tensor(True))

    def forward(self, x):
        if torch.compiler.is_exporting():
            TRACES.append(self)
        count = int(torch.ones_like(x).sum() + self.gain.type_as(x) + x.new_zeros(()))
        return x.data * self.gain.item() * count if self.on and x.shape[1] > 2 else x


TRACES = []


def test_forward_is_traced_once_for_all_and_may_read_sizes_and_weights(tmp_path):
    source = source_of(Reading())
    for target in TARGETS:
        np.testing.assert_allclose(answers(source, target, tmp_path), 21 * CASES)
    assert LayerGraph(source).layers and len(TRACES) == 1


def written_into_zeros(x):
    total = torch.zeros(2)
    total[0] = x.sum()
    return x if total.sum() > 9 else -x


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 2 * x if x.mean() > 0.9 else x,
        lambda x: 2 * x if x.data.max() > 0.9 else x,
        lambda x: x if torch.equal(x, x.abs()) else -x,
        lambda x: x.roll(int(x.argmax())),
        lambda x: x + max(x[0].tolist()),
        written_into_zeros,
    ],
)
@pytest.mark.parametrize("target", TARGETS)
def test_a_path_that_values_choose_is_refused_with_its_line(function, target, tmp_path):
    with pytest.raises(ConverterError, match=r"test_capture\.py, line \d+"):
        answers(source_of(function), target, tmp_path)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * x.max().item(),
        lambda x: x * float(x.max()),
        lambda x: x + torch.from_numpy(x.numpy().clip(1, 2)),
        lambda x: x * x[x > 0].shape[0],
        lambda x: x * x.nonzero().shape[0],
        lambda x: x * torch.where(x > 0)[0].shape[0],
        lambda x: x * x[:, : (1 / (x + 1) < 1).sum()].shape[1],
    ],
)
def test_a_number_that_values_decide_stays_a_part_of_the_graph(function):
    module = source_of(function).program.module()
    for x in torch.tensor(CASES).split(1):
        torch.testing.assert_close(module(x)[0], function(x))


def test_a_module_may_write_into_its_input_in_core_ml(tmp_path):
    source = source_of(lambda x: x.add_(1))
    np.testing.assert_allclose(answers(source, "coreml", tmp_path), CASES + 1)


def enlarged(x):
    return functional.interpolate(x, (2 * x.shape[2], x.shape[3] + 1), mode="bicubic")


def test_an_operation_rewritten_for_core_ml_keeps_its_module_path_and_source_line():
    module = nn.Sequential(nn.Conv2d(2, 2, 1), nn.Sequential(nn.ReLU(), Applying(enlarged)))
    nodes = lowered(torch.export.export(module, (torch.zeros(1, 2, 3, 4),)), [False]).graph.nodes
    assert "upsample_bicubic2d" not in map(kind, nodes)
    products = [node for node in nodes if kind(node) == "matmul"]
    assert [paths_of(node) for node in products] == [["", "1", "1.1"]] * 2
    assert all("self.function(x)" in node.stack_trace for node in products)
