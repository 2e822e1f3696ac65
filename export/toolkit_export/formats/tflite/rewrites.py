"""PyTorch operations that litert-torch 0.10 lacks or mistakes, written in those that it has."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from toolkit_export.graph import rewrites
from toolkit_export.graph.rewrites import Call, Rewrite, Rule, padded


def _copies(call: Call) -> Rewrite | None:
    """The converter transposes what enters `expand` or `repeat`, and not their sizes."""
    shape = call.result().shape
    small = [1] * (len(shape) - call.arguments["x"].ndim) + [*call.arguments["x"].shape]
    if math.prod(shape) <= math.prod(small):
        return None

    def copied(x: Tensor, **_: Any) -> Tensor:
        x = x.reshape(small)
        for axis, (old, new) in enumerate(zip(small, shape, strict=True)):
            x = torch.cat([x] * (new // old), axis)
        return x

    return copied


def _by_group(x: Tensor, weight: Tensor, bias: Tensor | None, groups: int, **sizes: Any) -> Tensor:
    """CONV_3D has no groups, and the converter may crash on them."""
    biases = [None] * groups if bias is None else bias.chunk(groups)
    parts = zip(x.chunk(groups, -4), weight.chunk(groups), biases, strict=True)
    return torch.cat([functional.conv3d(*part, **sizes) for part in parts], -4)


def _convolution_in_3d(call: Call) -> Rewrite | None:
    if call.arguments["groups"] == 1:
        return None
    if isinstance(call.arguments["padding"], str):
        return _by_group
    margins = [(amount, amount) for amount in call.by_axis("padding")]  # once, or it crashes too
    return lambda x, padding, **others: _by_group(padded(x, margins), **others)


def _transposed_convolution(call: Call) -> Rewrite | None:
    """TRANSPOSE_CONV has no groups or dilation, and no padding but TensorFlow's SAME."""
    stride, crops, dilation = map(call.by_axis, ("stride", "padding", "dilation"))
    extras, groups, axes = call.by_axis("output_padding"), call.arguments["groups"], len(stride)
    kernel = call.arguments["weight"].shape[2:]
    if groups == 1 and set(dilation) == {1} and axes < 3:
        same = [spread + 2 * crop for spread, crop in zip(stride, crops, strict=True)] == [*kernel]
        native = not any(extras) and (same or not any(crops))
        return None if native else rewrites.transposed_convolution(call)
    margins = [
        (step * (size - 1) - crop, step * (size - 1) - crop + extra - (spread - 1))
        for size, step, crop, extra, spread in zip(
            kernel, dilation, crops, extras, stride, strict=True
        )
    ]
    plain = _by_group if axes == 3 and groups > 1 else getattr(functional, f"conv{axes}d")

    def convolved(x: Tensor, weight: Tensor, bias: Tensor | None, **_: Any) -> Any:
        """It is a plain convolution, by the mirrored kernel, with zeros between the values."""
        for axis, spread in enumerate(stride, x.ndim - axes):
            shape = *x.shape[:axis], -1, *x.shape[axis + 1 :]
            rows = x.reshape(-1, 1, math.prod(x.shape[axis + 1 :]))
            x = padded(rows, [(0, spread - 1), (0, 0)]).reshape(shape)
        weight = weight.unflatten(0, (groups, -1)).transpose(1, 2).flatten(0, 1)
        weight = weight.flip([*range(2, 2 + axes)])
        return plain(padded(x, margins), weight, bias, groups=groups, dilation=dilation)

    return convolved


def _pool(call: Call) -> Rewrite | None:
    """The converter's own are wrong or refused, but for no padding and for TensorFlow's SAME."""
    arguments, padding = call.arguments, call.by_axis("padding")
    kernel, stride = call.by_axis("kernel_size"), call.by_axis("stride")
    ragged = call.result().shape != call.result(ceil_mode=False).shape
    counts_padding = arguments.get("count_include_pad", True)
    same = set(stride) == {1} and [2 * amount + 1 for amount in padding] == kernel
    square = len({*zip(kernel, stride, padding, strict=True)}) == 1
    native = not any(padding) or same or (square and counts_padding)
    plain = not arguments.get("divisor_override") and (counts_padding or not arguments["ceil_mode"])
    return None if native and plain and not ragged and len(kernel) < 3 else rewrites.pool(call)


def _pad(call: Call) -> Rewrite | None:
    return rewrites.pad(call) if min(call.arguments["pad"], default=0) < 0 else None


def _sorted(x: Tensor, dim: int, descending: bool, **_: Any) -> Any:
    return tuple(x.topk(x.shape[dim], dim, largest=descending))


RULES: dict[str, Rule] = {
    **dict.fromkeys(rewrites.RESIZES, rewrites.resize_on_phones),
    **dict.fromkeys(rewrites.POOLS, _pool),
    **dict.fromkeys(rewrites.ADAPTIVE_MAXIMA, rewrites.adaptive_maximum),
    **dict.fromkeys((*rewrites.EXPANSIONS, "repeat", "tile"), _copies),
    **dict.fromkeys((f"conv_transpose{n}d" for n in "123"), _transposed_convolution),
    "add": rewrites.scaled_sum,
    "addcmul": rewrites.by_rows,
    "argsort": lambda _: lambda **arguments: _sorted(**arguments)[1],
    "col2im": rewrites.fold,
    "conv3d": _convolution_in_3d,
    "exp2": lambda _: lambda x: (x * math.log(2)).exp(),
    "eye": rewrites.constant,  # the converter counts with an operator that TensorFlow Lite lacks
    "index": rewrites.indexed_flags,
    "logical_xor": lambda _: (
        lambda x, other: (x.bool() | other.bool()) & ~(x.bool() & other.bool())
    ),
    "one_hot": lambda _: lambda x, num_classes: (x[..., None] == torch.arange(num_classes)).long(),
    "pad": _pad,
    "sort": lambda _: _sorted,
    "sub": rewrites.scaled_sum,
    "unfold": rewrites.windows,
}
