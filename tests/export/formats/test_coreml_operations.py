"""Each kind of operation, through the real converter: PyTorch against the interpreter."""

import random

import coremltools as ct
import numpy as np
import pytest
import torch
from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.mil import types
from torch import nn
from torch.nn import functional as F

from tests.export.operations import KINDS, SHAPE, Draws, indexing, products, reductions
from toolkit_export.base.errors import UnavailableError
from toolkit_export.formats.coreml.function import Function
from toolkit_export.formats.coreml.lowering import lowered, passes
from toolkit_export.formats.coreml.program import load_program


def interpreted(model, folder):
    model.save(str(folder / "m.mlpackage"))
    return Function(load_program(folder / "m.mlpackage")[1].functions["main"])


def converted(module, folder, ios=16, precision=ct.precision.FLOAT32):
    model = ct.convert(
        lowered(torch.export.export(module.eval(), (torch.zeros(SHAPE),)), [False]),
        inputs=[ct.TensorType("x", SHAPE, dtype=np.float32)],
        minimum_deployment_target=ct.target[f"iOS{ios}"],
        compute_precision=precision,
        pass_pipeline=passes(),
        skip_model_load=True,
    )
    return interpreted(model, folder)


def outputs(function, x):
    values = function({"x": np.asarray(x)}, keep=function.output_names)
    return [values[name] for name in function.output_names]


CHANGED_SINCE_IOS_16 = products, reductions, indexing


@pytest.mark.parametrize(
    ("kind", "ios"), [(kind, 16) for kind in KINDS] + [(kind, 18) for kind in CHANGED_SINCE_IOS_16]
)
def test_operations_compute_what_pytorch_does(kind, ios, tmp_path):
    torch.manual_seed(ios)
    module = Draws(kind(random.Random(ios)))
    function = converted(module, tmp_path, ios)
    wrong = module.wrong_in(lambda x: outputs(function, x))
    assert not wrong, "\n".join(sorted(wrong))


class Network(nn.Module):
    """A little of each family, in an order that makes every layer's rounding count."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(4, 4, 3, padding=1), nn.Hardswish(), nn.ConvTranspose2d(4, 4, 2, 2)),
            *(nn.GELU(), nn.Upsample((9, 12), mode="bicubic"), nn.LayerNorm(12)),
        )

    def forward(self, x):
        maps = self.layers(x)
        first, second = F.scaled_dot_product_attention(maps, maps, x).chunk(2, 1)
        return first * second, maps.flatten(1).topk(3).indices, maps.argmax(1)


@pytest.mark.parametrize("ios", [16, 18])
def test_every_half_precision_value_is_rounded_and_indices_stay_whole(ios, tmp_path):
    torch.manual_seed(0)
    module, x = Network(), torch.randn(SHAPE)
    function = converted(module, tmp_path, ios, ct.precision.FLOAT16)
    values = function({"x": x.numpy()})
    halves = [var for op in function.steps for var in op.outputs if var.dtype == types.fp16]
    assert len(halves) > 10
    for var in halves:
        np.testing.assert_array_equal(values[var.name], values[var.name].astype(np.float16))

    (product, best, labels), expected = outputs(function, x), module(x)
    assert 1e-5 < np.abs(product - expected[0].detach().numpy()).max() < 2e-2
    np.testing.assert_array_equal(best, expected[1])
    assert np.issubdtype(labels.dtype, np.integer)
    assert (labels == expected[2].numpy()).mean() > 0.98


def program(build, shape=SHAPE, dtype=types.fp32):
    specification = [mb.TensorSpec(shape, dtype)]
    return mb.program(specification, opset_version=ct.target.iOS17)(build).functions["main"]


@pytest.mark.parametrize(
    ("build", "answer"),
    [
        (lambda x: mb.fill(shape=mb.shape(x=x), value=0.5), lambda x: torch.full_like(x, 0.5)),
        (lambda x: mb.fill_like(ref_tensor=x, value=3), lambda x: torch.full_like(x, 3)),
        (lambda x: mb.range_1d(start=2, end=9, step=3), lambda x: torch.arange(2, 9, 3)),
        (lambda x: mb.inverse(x=x, epsilon=9.0), lambda x: 1 / (x + 9)),
        (lambda x: mb.linear_activation(x=x, alpha=2.0, beta=3.0), lambda x: 2 * x + 3),
        (lambda x: mb.mod(x=mb.abs(x=x), y=0.5), lambda x: x.abs() % 0.5),
        (lambda x: mb.reduce_prod(x=x, axes=[1]), lambda x: x.prod(1)),
        (lambda x: mb.relu6(x=mb.mul(x=x, y=9.0)), lambda x: F.relu6(9 * x)),
        (lambda x: mb.softsign(x=mb.identity(x=x)), F.softsign),
        (
            lambda x: mb.slice_by_size(x=x, begin=[0, 1, -4, 2], size=[-1, 2, 3, -1]),
            lambda x: x[:, 1:3, -4:-1, 2:],
        ),
        (
            lambda x: mb.scatter_nd(data=x, indices=[[0, 1, 2, 3]] * 2, updates=[1.0, 2.0]),
            lambda x: x.index_put(tuple(torch.arange(4)[:, None]), torch.tensor(3.0), True),
        ),
        (
            lambda x: mb.dequantize(
                input=mb.quantize(input=x, scale=0.01, zero_point=np.int8(9), output_dtype="int8"),
                scale=0.01,
                zero_point=np.int8(9),
            ),
            lambda x: torch.fake_quantize_per_tensor_affine(x, 0.01, 9, -128, 127),
        ),
    ],
)
def test_operations_that_the_converter_seldom_leaves_compute_what_pytorch_does(build, answer):
    x = torch.randn(SHAPE, generator=torch.Generator().manual_seed(0))
    np.testing.assert_allclose(outputs(Function(program(build)), x)[0], answer(x), 1e-5, 1e-6)


def test_half_precision_rounds_as_numpy_does_at_its_edges():
    x = np.float32([65519, 65520, -1e9, 2**-25, 1.1 * 2**-25, 1 + 2**-11, 1 + 3 * 2**-11, np.nan])
    function = Function(program(lambda x: mb.cast(x=x, dtype="fp16"), x.shape))
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(outputs(function, x)[0], x.astype(np.float16))


@pytest.mark.parametrize(
    ("build", "named"),
    [
        (lambda x: mb.space_to_depth(x=x, block_size=3), "the operation `space_to_depth`"),
        (
            lambda x: mb.max_pool(x=x, kernel_sizes=[2, 2], pad_type="same_lower"),
            "`max_pool` with the pad_type `same_lower`",
        ),
        (lambda x: mb.cumsum(x=x, reverse=True), "`cumsum` with the reverse `True`"),
        (
            lambda x: mb.upsample_bilinear(x=x, align_corners=False, half_pixel_centers=False),
            "`upsample_bilinear` with the parameters .*half_pixel_centers",
        ),
    ],
)
def test_what_the_interpreter_does_not_know_is_refused_before_it_runs(build, named):
    with pytest.raises(UnavailableError, match=named):
        Function(program(build))


@pytest.mark.parametrize(
    ("build", "named"),
    [
        (
            lambda x: mb.gather(x=x, indices=mb.cast(x=mb.reduce_sum(x=x), dtype="int32")),
            "what `gather` gives when index 432 is out of bounds",
        ),
        (
            lambda x: mb.max_pool(
                x=x, kernel_sizes=[1, 1], strides=[3, 3], pad_type="valid", ceil_mode=True
            ),
            "how `max_pool` gives the shape",  # its last window lies wholly outside
        ),
    ],
)
def test_a_result_that_core_ml_does_not_define_is_refused(build, named):
    with pytest.raises(UnavailableError, match=named):
        outputs(Function(program(build)), np.ones(SHAPE))
