"""Each kind of operation, through the real converters and runtimes of TFLite and ONNX."""

import random
from collections import OrderedDict

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from tests.export import operations
from tests.export.operations import KINDS, SHAPE, Draws
from tests.export.toys import contract_of
from toolkit_export.graph.layer_graph import LayerGraph
from toolkit_export.graph.plan import Level, Plan
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import Conversion, convert
from toolkit_export.run.runners.host import open_runner

TARGETS = "tflite", "onnx"
REWRITTEN = operations.convolutions, operations.pools, operations.resizes, operations.blocks


class Numbered(nn.Module):
    def __init__(self, draws):
        super().__init__()
        self.draws = draws

    def forward(self, x):
        return {f"y{n}": y[None] for n, y in enumerate(self.draws(x))}


def source_of(module, **options):
    with torch.no_grad():
        results = module.eval()(torch.zeros(SHAPE))
    contract = contract_of(SHAPE[1:], **{name: y.shape[1:] for name, y in results.items()})
    return Source(module, contract, **options)


def is_refused_by_tflite(layer):
    """The manual lists these."""
    function, options = getattr(layer, "func", None), getattr(layer, "keywords", {})
    return (
        options.get("padding_mode") == "reflection"
        or (function in (torch.argmax, torch.argmin) and options["dim"] == 0)
        or function is operations.scattered
    )


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "kind",
    [kind if kind in REWRITTEN else pytest.param(kind, marks=pytest.mark.slow) for kind in KINDS],
)
def test_operations_compute_what_pytorch_does(kind, target, tmp_path):
    layers = kind(random.Random(16))
    draws = Draws(each for each in layers if target == "onnx" or not is_refused_by_tflite(each))
    path, module = tmp_path / f"m.{target}", Numbered(draws)
    convert(source_of(module), target, "float32", path)
    runner = open_runner(path)

    def outputs(x):
        answers = runner.run_one({"x": x[0].numpy()})
        return [answers[f"y{n}"] for n in range(len(draws.layers))]

    wrong = draws.wrong_in(outputs)
    assert not wrong, "\n".join(sorted(wrong))


class Decoder(nn.Sequential):
    """Both formats rewrite its resize, and TFLite its `up` too."""

    def __init__(self):
        layers = OrderedDict(
            stem=nn.Conv2d(4, 4, 1),
            up=nn.ConvTranspose2d(4, 4, 3, 2, 1, output_padding=1),
            resize=nn.Upsample(scale_factor=0.7),
            head=nn.Conv2d(4, 2, 1),
        )
        super().__init__(layers)

    def forward(self, x):
        return {"y": F.softsign(super().forward(x))}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("as_program", [False, True])
def test_a_rewritten_layer_is_still_kept_in_float_by_its_name(target, as_program, tmp_path):
    module = Decoder().eval()
    if as_program:
        module = torch.export.unflatten(torch.export.export(module, (torch.zeros(SHAPE),)))
    source = source_of(module, calibration=torch.randn(4, *SHAPE[1:]).numpy())
    graph = LayerGraph(source)
    plan = Plan({layer: Level.FLOAT for layer in graph.layers if layer.name == "up"}, graph.owners)
    work = Conversion(source, target).write("int8", tmp_path / f"m.{target}", plan).multiply_adds
    assert (work.int8, work.total - work.int8) == (9 * 12 * 16 + 12 * 16 * 8, 9 * 12 * 16 * 9)
