"""What the prepared trace keeps. `test_coreml_operations.py` holds each rewrite to PyTorch."""

import pytest
import torch
from toolkit_export.formats.coreml.frozen_values import FrozenValueError
from toolkit_export.formats.coreml.tracing import trace
from torch import nn
from torch.nn import functional


class Applying(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def enlarged(x):
    return functional.interpolate(x, (2 * x.shape[2], x.shape[3] + 1), mode="bicubic")


def test_a_rewritten_operation_keeps_its_module_path_and_source_line():
    module = nn.Sequential(nn.Conv2d(2, 2, 1), nn.Sequential(nn.ReLU(), Applying(enlarged)))
    nodes = list(trace(module, torch.zeros(1, 2, 3, 4)).forward.graph.nodes())
    assert not {"aten::size", "aten::upsample_bicubic2d"} & {node.kind() for node in nodes}
    products = [node for node in nodes if node.kind() == "aten::matmul"]
    assert [node.getModuleHierarchy() for node in products] == ["1(Sequential).1(Applying)"] * 2
    assert all("enlarged" in node.sourceRange() for node in products)


def test_an_exported_program_is_prepared_as_its_module_is():
    torch.manual_seed(0)
    layers = nn.Conv2d(2, 4, 3, padding=1, padding_mode="circular"), nn.ChannelShuffle(2)
    module, x = nn.Sequential(*layers, Applying(enlarged)), torch.randn(1, 2, 3, 4)
    traced = trace(torch.export.export(module, (x,)).module(), torch.zeros_like(x))
    kinds = {node.kind() for node in traced.forward.graph.nodes()}
    assert not kinds & {"aten::pad", "aten::channel_shuffle", "aten::upsample_bicubic2d"}
    torch.testing.assert_close(traced(x), module(x))


@pytest.mark.parametrize(
    "chosen",
    [
        lambda x: x[x > 0],
        lambda x: x.nonzero(),
        lambda x: torch.where(x > 0)[0],
        lambda x: x[: (1 / (x + 1) < 1).sum()],
    ],
)
def test_a_size_that_values_decide_is_not_taken_for_a_number(chosen):
    traced = trace(Applying(lambda x: x * chosen(x).shape[0]), torch.ones(4))
    x = torch.tensor([2.0, 0, 0, 3])
    torch.testing.assert_close(traced(x), 2 * x)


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
        lambda x: x * x.max().item(),
        lambda x: x * float(x.max()),
        lambda x: x + max(x.tolist()),
        lambda x: x + torch.from_numpy(x.numpy().clip(1, 2)),
        lambda x: x.roll(int(x.argmax())),
        written_into_zeros,
    ],
)
def test_a_value_that_the_trace_would_freeze_is_refused(function):
    with pytest.raises(FrozenValueError):
        trace(Applying(function), torch.zeros(4))


def test_python_may_read_sizes_and_weights():
    class Reading(nn.Module):
        def __init__(self):
            super().__init__()
            self.gain = nn.Parameter(torch.tensor(3.0))
            self.register_buffer("on", torch.tensor(True))

        def forward(self, x):
            count = int(torch.ones_like(x).sum() + self.gain.type_as(x) + x.new_zeros(()))
            return x * self.gain.item() * count if self.on and x.shape[0] > 2 else x

    x = torch.arange(4.0)
    torch.testing.assert_close(trace(Reading(), torch.zeros(4))(x), 21 * x)
