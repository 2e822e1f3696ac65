"""PyTorch operations that coremltools 9.0 lacks or mistakes, written in those that it has."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from toolkit_export.graph import rewrites
from toolkit_export.graph.rewrites import Call, Rewrite, Rule


def _pad(call: Call) -> Rewrite | None:
    """Core ML's padding never wraps or crops, and copies edges on the last two axes only."""
    amounts, mode = call.arguments["pad"], call.arguments.get("mode", "constant")
    native = mode == "constant" or (mode != "circular" and len(amounts) <= 4)
    return None if native and min(amounts, default=0) >= 0 else rewrites.pad(call)


def _convolution(call: Call) -> Rewrite | None:
    """coremltools mistakes a transposed one's output padding, unless it only lessens a 2-D crop."""
    crops, extras = call.by_axis("padding"), call.by_axis("output_padding")
    if not call.arguments.get("transposed", True) or not any(extras):
        return None
    native = len(crops) == 2 and all(e <= crop for crop, e in zip(crops, extras, strict=True))
    return None if native else rewrites.transposed_convolution(call)


def _instance_norm(call: Call) -> Rewrite | None:
    """coremltools ignores running statistics."""
    if call.arguments["use_input_stats"]:
        return _with_flat_maps(call)
    return lambda x, weight, bias, running_mean, running_var, eps, **_: functional.batch_norm(
        x, running_mean, running_var, weight, bias, eps=eps
    )


def _with_flat_maps(call: Call) -> Rewrite | None:
    """A norm of a volume would pass Core ML's limit on the number of axes."""
    if call.arguments["x"].ndim < 5:
        return None
    return lambda x, **others: call.result(x=x.flatten(3), **others).reshape(x.shape)


def _rms_norm(
    x: Tensor, normalized_shape: list[int], weight: Tensor | None, eps: float | None
) -> Tensor:
    """coremltools divides by the peak, so that no square overflows, but not its epsilon."""
    axes = list(range(-len(normalized_shape), 0))
    floor = torch.tensor(torch.finfo(x.dtype).eps if eps is None else eps).sqrt()
    peak = torch.maximum(x.abs().amax(axes, keepdim=True), floor)
    scaled = x / peak
    unit = scaled / (scaled.square().mean(axes, keepdim=True) + (floor / peak).square()).sqrt()
    return unit if weight is None else unit * weight


def _gelu(call: Call) -> Rewrite | None:
    """coremltools overlooks `approximate`, but fuses the formula if it is in this order."""
    if call.arguments["approximate"] == "none":
        return None
    slope = math.sqrt(2 / math.pi)
    return lambda x, **_: x * (0.5 * (1 + (slope * (x + 0.044715 * x**3)).tanh()))


def _on_flags(logical: Rewrite) -> Rule:
    def rule(call: Call) -> Rewrite | None:
        return (lambda x, other: logical(x, other)) if call.result().dtype == torch.bool else None

    return rule


def _remainder(call: Call) -> Rewrite | None:
    """coremltools has none of a plain number."""
    if isinstance(call.arguments["x"], Tensor):
        return None
    return lambda x, other: torch.tensor(x) % other


def _affine_grid(call: Call) -> Rewrite:
    """The places of the identity's grid, moved by one product."""
    batch, axes, _ = call.arguments["x"].shape
    grid = call.result(x=torch.eye(axes, axes + 1).expand(batch, -1, -1))
    places = functional.pad(grid, (0, 1), value=1).flatten(1, -2)
    return lambda x, **_: (places @ x.mT).reshape(grid.shape)


def _diagonal(call: Call) -> Rewrite:
    """coremltools keeps the whole matrix, with zeros beside its diagonal."""
    shape = call.arguments["x"].shape
    places = call.result(x=torch.arange(math.prod(shape)).reshape(shape))
    return lambda x, **_: x.flatten().index_select(0, places.flatten()).reshape(places.shape)


def _reshape(_: Call) -> Rewrite:
    """Images in planes, and rewrites, change the strides that made a view possible."""
    return lambda x, size: x.reshape(size)


def _spread(call: Call) -> Rewrite | None:
    """coremltools takes an omitted correction for 0, where PyTorch's is 1."""
    if call.arguments.get("correction", 1) is not None:
        return None
    return lambda **arguments: call.result(**arguments | {"correction": 1})


def _with_mean(call: Call) -> Rewrite:
    spread = getattr(torch, call.name.removesuffix("_mean"))
    return lambda x, **options: (
        spread(x, **options),
        x.mean(options.get("dim"), options.get("keepdim", False)),
    )


def _assignment(call: Call) -> Rewrite | None:
    """coremltools fails on `x[:, :, index] = values` unless the indexed axis comes first."""
    axes = [axis for axis, index in enumerate(call.arguments["indices"]) if index is not None]
    axis, index = axes[0], call.arguments["indices"][axes[0]]
    if len(axes) > 1 or not axis or index.ndim != 1 or index.dtype == torch.bool:
        return None
    shape = [*call.arguments["x"].shape]
    shape[axis] = len(index)

    def assigned(x: Tensor, indices: list[Tensor], values: Tensor, accumulate: bool) -> Tensor:
        values = (values + torch.zeros(shape, dtype=x.dtype)).transpose(0, axis)
        moved = x.transpose(0, axis).index_put((indices[axis],), values, accumulate)
        return moved.transpose(0, axis)

    return assigned


def _whole_quotient(call: Call) -> Rewrite | None:
    """coremltools gives a float, which it then refuses to join with integers."""
    if call.result().dtype not in (torch.int32, torch.int64):
        return None
    return lambda **arguments: call.result(**arguments).int()


def _decomposed_batch_norm(
    x: Tensor, running_mean: Tensor, running_var: Tensor, **others: Any
) -> tuple[Tensor, ...]:
    """Nothing reads its other two results."""
    return (functional.batch_norm(x, running_mean, running_var, **others),) * 3


RULES: dict[str, Rule] = {
    **dict.fromkeys(rewrites.RESIZES, rewrites.resize_on_phones),
    **dict.fromkeys((f"conv_transpose{n}d" for n in "123"), _convolution),
    # coremltools ignores their types, and fails on a scalar.
    **dict.fromkeys(("eye", "new_empty", "new_full", "new_zeros", "full_like"), rewrites.constant),
    **dict.fromkeys(("view", "_unsafe_view"), _reshape),
    "_native_batch_norm_legit_no_training": lambda _: _decomposed_batch_norm,
    "add": rewrites.scaled_sum,
    "affine_grid_generator": _affine_grid,
    "argmax": rewrites.position,
    "argmin": rewrites.position,
    "bitwise_or": _on_flags(torch.logical_or),
    "bitwise_xor": _on_flags(torch.logical_xor),
    "col2im": rewrites.fold,
    "constant_pad_nd": _pad,
    "convolution": _convolution,
    "copy": lambda _: lambda x, src, **_: src.to(x.dtype).expand(x.shape),
    "diagonal": _diagonal,
    "div": _whole_quotient,
    "floor_divide": _whole_quotient,
    "gelu": _gelu,
    "group_norm": _with_flat_maps,
    "index": rewrites.indexed_flags,
    "index_put": _assignment,
    "instance_norm": _instance_norm,
    "lerp": lambda _: lambda x, end, weight: x + weight * (end - x),
    "pad": _pad,
    # coremltools adds 0.0001 to the divisor, and `1 / x` comes here too.
    "reciprocal": lambda _: lambda x: torch.div(torch.tensor(1.0), x),
    "remainder": _remainder,
    "rms_norm": lambda _: _rms_norm,
    "std": _spread,
    "std_mean": _with_mean,
    "sub": rewrites.scaled_sum,
    "unfold": rewrites.windows,
    "var": _spread,
    "var_mean": _with_mean,
}
