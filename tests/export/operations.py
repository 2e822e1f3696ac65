"""Each kind of PyTorch operation, as seeded draws of its attributes.

Converting is slow, so all the draws of one kind are the outputs of one module.
"""

import math
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

SHAPE = 1, 4, 9, 12
SHAPES = {1: (1, 4, 108), 2: SHAPE, 3: (1, 4, 3, 6, 6)}  # by the number of axes that slide


def sliding(axes, layer):
    """`layer` on the input seen with one, two or three spatial axes."""
    return On(lambda x: x.reshape(SHAPES[axes]), layer)


class On(nn.Module):
    def __init__(self, view, layer):
        super().__init__()
        self.view, self.layer = view, layer

    def forward(self, x):
        return self.layer(self.view(x))

    def extra_repr(self):
        return "" if isinstance(self.layer, nn.Module) else repr(self.layer)


def each(draw, axes, low, high):
    return [draw.randint(low, high) for _ in range(axes)]


def activations(draw):
    yield from (nn.ReLU(), nn.ReLU6(), nn.Hardswish(), nn.Hardsigmoid(), nn.SiLU(), nn.Mish())
    yield from (nn.GELU(), nn.GELU("tanh"), nn.Sigmoid(), nn.Tanh(), nn.SELU(), nn.Softsign())
    yield from (nn.Softplus(), nn.PReLU(4), nn.GLU(1), nn.LogSigmoid(), nn.Tanhshrink())
    yield lambda x: F.gelu(x.tanh(), approximate="tanh")
    yield lambda x: x * torch.sigmoid(1.702 * x)
    yield lambda x: 0.5 * x * (1 + torch.erf(x / math.sqrt(2)))
    for _ in range(2):
        a, b = draw.uniform(0.1, 2), draw.uniform(0.1, 2)
        yield from (nn.LeakyReLU(a), nn.ELU(a), nn.CELU(a, inplace=False), nn.Softplus(b))
        yield from (nn.Hardtanh(-a, b), nn.Threshold(a, a), nn.Softshrink(a))
        yield from (nn.Softmax(draw.randint(-3, 3)), nn.LogSoftmax(draw.randint(1, 3)))


def arithmetic(draw):
    for name in [
        "abs",
        "ceil",
        "floor",
        "round",
        "sign",
        "square",
        "exp",
        "exp2",
        "erf",
        "sin",
        "cos",
        "atan",
        "sinh",
        "cosh",
    ]:
        yield getattr(torch, name)
    for name in ["sqrt", "rsqrt", "log", "reciprocal", "tan", "asin", "acos", "atanh", "logit"]:
        yield On(lambda x: x.sigmoid() * 0.8 + 0.1, getattr(torch, name))
    for name in [
        "add",
        "sub",
        "mul",
        "maximum",
        "minimum",
        "eq",
        "ne",
        "gt",
        "ge",
        "lt",
        "le",
        "logaddexp",
    ]:
        yield On(
            lambda x: (x.round(), x[:, :1, :, 3:4].round()), partial(_star, getattr(torch, name))
        )
    for name in ["logical_and", "logical_or", "logical_xor"]:
        yield On(lambda x: (x > 0, x.flip(1) > 1), partial(_star, getattr(torch, name)))
    yield lambda x: ~(x > 0)
    yield lambda x: torch.where(x > 0.5, x, x.flip(2, 3))
    yield lambda x: x / (x.abs() + 1) ** 1.5
    yield lambda x: x.div(0.7, rounding_mode="floor") + x % 0.7
    yield lambda x: (x * 3).int() * 2 + 1
    yield lambda x: x.clamp(min=0.3)
    yield lambda x: torch.add(x, x.flip(1), alpha=0.3) * torch.sub(x, x.flip(2), alpha=2)
    yield lambda x: torch.addcmul(x, x.flip(1), x.flip(2), value=0.5)
    yield lambda x: x.clone().addcmul_(x, x)
    yield lambda x: torch.lerp(x, x.flip(3), 0.25)
    yield lambda x: ((x > 0) & (x < 1)) | (x < -1)
    yield lambda x: torch.where(x > 1, 2, x) + x.clamp_min(0) + 2 % (x.abs() + 1)


def _star(function, arguments):
    return function(*arguments)


def convolutions(draw):
    for axes in 1, 2, 2, 2, 2, 3:
        for transposed in False, True:
            kernel, stride = each(draw, axes, 1, 3), each(draw, axes, 1, 3)
            options = {
                "dilation": each(draw, axes, 1, 1 if axes == 3 else 2),
                "padding": [draw.randint(0, size - 1) for size in kernel],
                "groups": draw.choice([1, 2, 4]),
                "bias": draw.random() < 0.5,
            }
            if transposed:
                options["output_padding"] = [draw.randrange(step) for step in stride]
            kind = getattr(nn, f"Conv{'Transpose' * transposed}{axes}d")
            yield sliding(axes, kind(4, 8, kernel, stride, **options))
    for mode in "zeros", "reflect", "replicate", "circular":
        kernel, dilation = each(draw, 2, 2, 4), each(draw, 2, 1, 2)
        yield nn.Conv2d(4, 4, kernel, padding="same", dilation=dilation, padding_mode=mode)
    yield nn.Sequential(nn.ZeroPad2d(each(draw, 4, 0, 2)), nn.Conv2d(4, 4, 3, 2))
    yield sliding(3, nn.Conv3d(4, 8, (1, 2, 1), (1, 1, 3), (0, 1, 0), groups=4))
    yield nn.ConvTranspose2d(4, 8, (2, 1), (2, 1), (1, 0))
    yield sliding(3, nn.ConvTranspose3d(4, 8, (1, 2, 2), (2, 3, 1), output_padding=(0, 2, 0)))
    yield nn.ConvTranspose2d(4, 4, 3, 2, 1, output_padding=1)
    yield nn.ConvTranspose2d(4, 4, 3, (3, 1), (0, 2), output_padding=(1, 0))


def pools(draw):
    for axes in [1, 2, 2, 2, 3] * 3:
        kernel = each(draw, axes, 2, 3 if axes == 3 else 5)
        stride = [draw.randint(1, size) for size in kernel]
        padding = [draw.randint(0, size // 2) for size in kernel]
        ceil, counted = draw.random() < 0.7, axes < 3 and draw.random() < 0.5
        yield sliding(axes, getattr(nn, f"MaxPool{axes}d")(kernel, stride, padding, ceil_mode=ceil))
        yield sliding(axes, getattr(nn, f"AvgPool{axes}d")(kernel, stride, padding, ceil, counted))
    yield lambda x: F.max_pool2d(x, 2) + F.avg_pool2d(x, 2)
    for size in 1, (3, 4), (2, 5):
        yield from (nn.AdaptiveAvgPool2d(size), nn.AdaptiveMaxPool2d(size))


def resizes(draw):
    methods = [(axes, mode, {}) for axes in (1, 2, 3) for mode in ("nearest", "nearest-exact")]
    for axes, mode in (1, "linear"), (2, "bilinear"), (2, "bicubic"), (3, "trilinear"):
        methods += [(axes, mode, {"align_corners": corners}) for corners in (False, True)]
    methods += [(2, mode, {"antialias": True}) for mode in ("bilinear", "bicubic")]
    for axes, mode, options in methods:
        targets = (
            {"size": each(draw, axes, 1, 20)},
            {"scale_factor": each(draw, axes, 1, 3)},
            {"scale_factor": [draw.uniform(0.4, 2.5) for _ in range(axes)]},
        )
        for target in targets if axes == 2 else [draw.choice(targets)]:
            yield sliding(axes, partial(F.interpolate, mode=mode, **target, **options))
    yield partial(F.interpolate, size=(3, 6), mode="area")


def warps(draw):
    for corners in False, True:
        grid = torch.rand(1, 5, 6, 2) * 3 - 1.5
        for outside in "zeros", "border", "reflection":
            mode = draw.choice(["bilinear", "nearest"])
            yield partial(
                F.grid_sample, grid=grid, mode=mode, padding_mode=outside, align_corners=corners
            )
        yield lambda x, corners=corners: F.grid_sample(
            x, F.affine_grid(x[:, 0, :2, :3] / 3, [1, 4, 5, 7], corners), align_corners=corners
        )
    yield _transformed


def _transformed(x):
    """A spatial transformer, whose `eye` is rewritten beside the constant grids above."""
    maps, theta = (
        torch.cat([x, -x, 2 * x], 1).repeat(2, 1, 2, 2),
        torch.eye(2, 3) + x[0, :2, :2, :3] / 9,
    )
    return F.grid_sample(maps, F.affine_grid(theta, maps.shape, False), align_corners=False)


def windows(draw):
    for axis in 1, 2, -1:
        size, step = draw.randint(1, 3), draw.randint(1, 3)
        yield partial(torch.Tensor.unfold, dimension=axis, size=size, step=step)
    yield lambda x: x.unfold(2, 3, 3).unfold(3, 4, 4).reshape(1, 4, 9, 12)
    for _ in range(3):
        window = {"kernel_size": each(draw, 2, 2, 3), "stride": each(draw, 2, 1, 3)}
        window |= {"padding": each(draw, 2, 0, 1), "dilation": each(draw, 2, 1, 2)}
        yield On(partial(F.unfold, **window), partial(F.fold, output_size=SHAPE[2:], **window))
    yield _peaks


def _peaks(x):
    place = x.flatten(2).argmax(-1)
    return torch.stack([place % x.shape[-1], place // x.shape[-1]], -1)


def paddings(draw):
    for mode in "constant", "reflect", "replicate", "circular":
        value = draw.uniform(-1, 1) if mode == "constant" else None
        for axes, least in (1, 0), (2, 0), (3, 0), (2, -2):
            amounts = [least, *each(draw, 2 * axes - 1, 0, 2)]
            yield sliding(axes, partial(F.pad, pad=amounts, mode=mode, value=value))


def normalizations(draw):
    for axes in 1, 2, 3:
        epsilon, affine = 10 ** draw.uniform(-5, 0), axes != 1
        yield sliding(axes, getattr(nn, f"BatchNorm{axes}d")(4, epsilon, affine=affine))
        yield sliding(axes, nn.GroupNorm(draw.choice([1, 2, 4]), 4, epsilon, affine=affine))
        yield nn.LayerNorm(SHAPE[-axes:], epsilon, elementwise_affine=affine)
        yield partial(F.normalize, p=axes, dim=draw.randint(1, 3))
    yield from (sliding(1, nn.InstanceNorm1d(4, 0.1)), sliding(3, nn.InstanceNorm3d(4)))
    yield from (
        nn.InstanceNorm2d(4, affine=True),
        nn.RMSNorm(12, 1e-3),
        nn.LocalResponseNorm(3, 0.5),
    )
    yield nn.InstanceNorm2d(4, affine=True, track_running_stats=True)
    yield ChannelNorm()


class ChannelNorm(nn.Module):
    """ConvNeXt's, which coremltools fuses into a layer norm over an inner axis."""

    def __init__(self):
        super().__init__()
        self.weight, self.bias = (
            nn.Parameter(torch.ones(4, 1, 1)),
            nn.Parameter(torch.ones(4, 1, 1)),
        )

    def forward(self, x):
        centred = x - x.mean(1, keepdim=True)
        spread = torch.sqrt(centred.pow(2).mean(1, keepdim=True) + 1e-6)
        return self.weight * (centred / spread) + self.bias


def products(draw):
    def attention(x, **options):
        return F.scaled_dot_product_attention(x, x.flip(2), x.flip(3), **options)

    allowed = (torch.rand(9, 9) < 0.5) | torch.eye(9, dtype=torch.bool)
    yield from (
        attention,
        partial(attention, is_causal=True),
        partial(attention, scale=draw.random()),
    )
    yield from (partial(attention, attn_mask=mask) for mask in (allowed, torch.randn(9, 9)))
    layer = nn.TransformerEncoderLayer(12, 3, 16, activation="gelu", batch_first=True)
    yield On(lambda x: x[0], layer.requires_grad_(False))
    yield from (nn.Linear(12, 5), nn.Linear(12, 3, bias=False))
    yield from (On(nn.Linear(12, 1), step) for step in (lambda y: y + 50, lambda y: 1 - y))
    yield from (lambda x: x @ x.transpose(2, 3), lambda x: x.mT @ x[0, 0])
    yield lambda x: torch.einsum("bchw,bdhw->bcd", x, x.flip(1))
    yield from (lambda x: x.diagonal(1, 2, 3), lambda x: (x @ x.mT).diagonal(dim1=-2, dim2=-1))
    yield lambda x: torch.einsum("nchw,nwhu->nchu", x, x.permute(0, 3, 2, 1))


def reductions(draw):
    for name in ["sum", "mean", "amax", "amin", "logsumexp", "var", "std", "norm"]:
        for _ in range(2):
            axes = [
                axis - draw.choice([0, 4]) for axis in draw.sample([1, 2, 3], draw.randint(1, 2))
            ]
            yield partial(getattr(torch, name), dim=axes, keepdim=draw.random() < 0.5)
    for name in ["argmax", "argmin"] * 2:
        yield partial(getattr(torch, name), dim=draw.randint(-3, 3), keepdim=draw.random() < 0.5)
    for largest in False, True:
        axis, k = draw.choice([1, 2, -1]), draw.randint(1, 4)
        yield On(partial(torch.topk, k=k, dim=axis, largest=largest), _joined)
        yield On(partial(torch.sort, dim=axis, descending=largest), _joined)
        yield partial(torch.cumsum, dim=axis)
    yield On(partial(torch.max, dim=2), _joined)
    yield On(partial(torch.var_mean, dim=(2, 3)), _joined)
    yield from (lambda x: x.argmax()[None], lambda x: x.argmin(keepdim=True))
    yield lambda x: (x > 2).any(1)
    yield lambda x: x - x.mean() + x.max()
    yield lambda x: x * x.var() + x.std()


def _joined(parts):
    return torch.cat([part.float() for part in parts])


def layouts(draw):
    for _ in range(3):
        axis = draw.choice([1, 2, 3, -1, -2])
        yield partial(torch.permute, dims=[0, *draw.sample([1, 2, 3], 3)])
        yield partial(torch.roll, shifts=draw.randint(-5, 5), dims=axis)
        yield On(partial(torch.chunk, chunks=draw.randint(2, 4), dim=axis), partial(_swapped, axis))
        yield On(partial(torch.split, split_size_or_sections=3, dim=axis), partial(_swapped, axis))
        yield On(partial(torch.unbind, dim=axis), partial(torch.stack, dim=draw.randint(-3, 3)))
    yield On(partial(torch.tensor_split, sections=2, dim=2), partial(_swapped, 2))
    yield from (
        nn.PixelShuffle(2),
        nn.PixelUnshuffle(3),
        nn.ChannelShuffle(2),
        nn.Unfold(3, stride=2),
    )
    yield lambda x: torch.cat([x, -x], 1).view(1, 2, 4, 9, 12).transpose(1, 2).reshape(1, 8, 9, 12)
    yield lambda x: x.view(1, 4, 3, 3, 4, 3).permute(0, 2, 4, 3, 5, 1).reshape(12, 9, 4)
    yield lambda x: x.repeat(1, 2, 1, 3)
    yield lambda x: x[:, :1].expand(-1, 3, -1, -1).movedim(1, -1)
    yield lambda x: x.unsqueeze(2).squeeze(0).squeeze(2)
    yield lambda x: x.triu(1) + x.tril(-2)


def _swapped(axis, parts):
    return torch.cat(parts[::-1], axis)


def indexing(draw):
    for _ in range(6):
        index = [slice(None)]
        for size in SHAPE[1:]:
            start, stop = draw.choice([None, 1, -size + 1]), draw.choice([None, 3, -1, 99])
            index.append(
                draw.choice(
                    [draw.randrange(-size, size), *[slice(start, stop, draw.randint(1, 3))] * 2]
                )
            )
        yield partial(_indexed, tuple(index))
    for axis in 1, 2, -1:
        yield partial(torch.index_select, dim=axis, index=torch.randint(4, (5,)))
        yield lambda x, axis=axis: x.gather(axis, x.flip(2).argsort(axis))
        yield from (partial(scattered, axis=axis, adding=adding) for adding in (False, True))
    yield lambda x: x[:, :, torch.tensor([0, -1, 3]), torch.tensor([2, 2, -5])]
    yield lambda x: (x > 0)[:, :, torch.tensor([0, -1, 3]), torch.tensor([2, 2, -5])].float()
    yield lambda x: F.embedding(x.argmax(1), x[0, :, 0])
    yield lambda x: F.one_hot(x.argmax(1), 4)
    yield _assigned


def scattered(x, axis, adding):
    if adding:
        return x.scatter_add(axis, (x > 0).long(), x)
    return x.scatter(axis, x.flip(2).argsort(axis), x)


def _indexed(index, x):
    return x[index]


def _assigned(x):
    canvas = torch.zeros(1, 4, 12, 12)
    canvas[:, :, 2:11] = x
    return canvas


def shape_arithmetic(draw):
    def patches(x):
        batch, channels, height, width = x.shape
        side = int(math.sqrt(height))
        tokens = x.reshape(batch, channels * side, height // side, -1) * channels**-0.5
        return tokens[..., : width - side].flatten(2) / x.numel()

    def same_padding(x):
        extra = [(-size) % 5 for size in x.shape[2:]]
        return F.pad(x, [extra[1] // 2, extra[1] - extra[1] // 2, 0, extra[0]])

    yield lambda x: x * torch.tensor(x.shape[1]).to(x.device, x.dtype).rsqrt()
    yield from (patches, same_padding, PositionEmbedding())
    yield lambda x: F.interpolate(x[..., ::2, ::3], size=x.shape[2:], mode="bilinear")
    yield lambda x: F.avg_pool2d(x, x.shape[2:]).view(x.size(0), -1)
    yield lambda x: x + torch.arange(x.shape[3]) / x.shape[3] + x.new_ones(x.shape[2], 1)


def blocks(draw):
    """As public networks write them. A convolution follows, since that decides the layout."""

    def squeezed(x):
        return x.mean((2, 3)).flip(1).sigmoid().view(1, -1, 1, 1)

    def two_gates(x):
        rows, columns = x.mean(3, keepdim=True), x.amax(2, keepdim=True)
        return x * (1 + torch.sigmoid(rows.expand_as(x) * columns.expand(-1, -1, 9, -1)))

    def in_place(x):
        y = x.relu()
        y *= squeezed(x).expand_as(x)
        return y

    for block in (
        lambda x: x * squeezed(x).expand_as(x),  # squeeze and excitation
        lambda x: x * F.adaptive_max_pool2d(x, 1).sigmoid(),  # CBAM
        lambda x: x * x.max(1, keepdim=True)[0].sigmoid().repeat(1, 4, 1, 1),
        lambda x: torch.cat([x, squeezed(x).expand(-1, -1, 9, 12)], 1)[:, 2:6],  # ASPP
        lambda x: x + F.interpolate(squeezed(x), (9, 12), mode="bilinear"),
        lambda x: x + F.interpolate(x[..., ::2, ::5], (9, 12)),  # a pyramid of odd sizes
        lambda x: x.repeat_interleave(2, 2).repeat_interleave(2, 3),
        lambda x: x.tile(2, 1),
        two_gates,
        in_place,
        nn.AvgPool2d(2, 2, ceil_mode=True, count_include_pad=False),  # ResNet-D
        nn.AvgPool2d(3, 2, 1, count_include_pad=False),
        nn.AvgPool2d(3, 1, 1, count_include_pad=False),  # PoolFormer
        nn.MaxPool2d(3, 2, 1),
        nn.MaxPool2d(3, 2, ceil_mode=True),  # SqueezeNet
        nn.MaxPool2d(5, 1, 2),  # YOLO
        nn.ConvTranspose2d(4, 4, 4, 2, 1),
        nn.ConvTranspose2d(4, 4, 4, 2, 1, groups=4, bias=False),  # DLA
        nn.ConvTranspose2d(4, 4, 3, 2, 1, 1),  # decoders, style transfer
    ):
        yield On(block, nn.Conv2d(4, 3, 1))


class Size(nn.Module):
    def forward(self, x):
        return x.relu(), x.shape[2], x.shape[3]


class PositionEmbedding(nn.Module):
    """A weight resized to a size that another module worked out, as DINOv2's is."""

    def __init__(self):
        super().__init__()
        self.size, self.positions = Size(), nn.Parameter(torch.zeros(1, 4, 5, 5))

    def forward(self, x):
        x, height, width = self.size(x)
        return x + F.interpolate(self.positions, (height, width), mode="bicubic")


class Draws(nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.layers = list(layers)
        self.owned = nn.ModuleList(layer for layer in self.layers if isinstance(layer, nn.Module))
        for name, values in self.state_dict().items():
            if values.is_floating_point():
                values.uniform_(0.2 if name.endswith("running_var") else -0.5, 0.5)

    def forward(self, x):
        # Negated, since a draw that changes nothing would be the same output as another.
        return tuple(-layer(x).float() for layer in self.layers)

    def wrong_in(self, run):
        """The draws for which `run`, which lists a file's outputs, is not what PyTorch gives."""
        wrong = set()
        for x in 2 * torch.randn(3, *SHAPE):
            with torch.no_grad():
                expected = self(x)
            for n, (found, wanted) in enumerate(zip(run(x), expected, strict=True)):
                if found.shape != wanted.shape or not np.allclose(found, wanted, 1e-4, 2e-5):
                    wrong.add(f"{n}: {self.layers[n]}")
        return wrong


KINDS = (
    *(activations, arithmetic, convolutions, pools, resizes, warps, windows, paddings),
    *(normalizations, products, reductions, layouts, indexing, shape_arithmetic, blocks),
)
