"""PyTorch operations that coremltools 9.0 lacks or mistakes, written in those that it has."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils import _pytree as pytree

Rewrite = Callable[..., Any]  # takes a call's arguments by name, and gives its results

_RESIZE = re.compile(r"(_?upsample_)(?:bi|tri)?(nearest|nearest_exact|linear|cubic)[123]d(_aa)?")


@dataclass(frozen=True)
class Call:
    """One aten operation. A computed tensor among its arguments has a shape and no true values."""

    name: str
    operator: Any
    arguments: dict[str, Any]  # by the names in its schema, except that the first is `x`

    @property
    def tensors(self) -> list[Tensor]:
        return [leaf for leaf in pytree.tree_leaves(self.arguments) if isinstance(leaf, Tensor)]

    def reading(self, tensors: Iterable[Tensor]) -> dict[str, Any]:
        """The arguments, with these in place of the call's own tensors."""
        given = iter(tensors)
        arguments: dict[str, Any] = pytree.tree_map_only(
            Tensor, lambda _: next(given), self.arguments
        )
        return arguments

    def result(self, **changes: Any) -> Any:
        names = (argument.name for argument in self.operator._schema.arguments)
        return self.operator(**dict(zip(names, (self.arguments | changes).values(), strict=True)))


def rewritten(call: Call) -> Rewrite | None:
    """Another way to compute a call that coremltools would refuse or get wrong."""
    if match := _RESIZE.fullmatch(call.name):
        return _resize(call, *match.groups(""))
    return _RULES[call.name](call) if call.name in _RULES else None


def decomposed(call: Call) -> Rewrite | None:
    """The call in PyTorch's core operations, by PyTorch's own rules."""
    from torch.fx.experimental.proxy_tensor import make_fx  # slow to import, and seldom needed

    rules: Any = torch.export.default_decompositions().materialize()
    record = make_fx(lambda *given: call.result(**call.reading(given)), rules, tracing_mode="fake")
    try:
        core = record(*(example.detach().clone() for example in call.tensors))
    except RuntimeError:  # it depends on values. The converter goes on to name the operation.
        return None
    return lambda **arguments: core(*replace(call, arguments=arguments).tensors)


def _resize(call: Call, prefix: str, method: str, antialias: str) -> Rewrite | None:
    """Every resize is one matrix for each axis, and resizing an identity matrix reveals it.

    Core ML itself has whole multiples of nearest, and linear to a whole size. coremltools refuses
    most others, and drops antialiasing without a word.
    """
    (x,), arguments = call.tensors, call.arguments
    old, new = x.shape[2:], call.result().shape[2:]
    scales = arguments.get("scale_factors") or [
        scale for key, scale in arguments.items() if key.startswith("scales")
    ]
    scales = scales or [None] * len(old)
    whole = all(
        scale in (None, to / size) for size, to, scale in zip(old, new, scales, strict=True)
    )
    multiple = all(to % size == 0 for size, to in zip(old, new, strict=True))
    native = (method == "linear" and not antialias) or (method == "nearest" and multiple)
    if native and whole and len(old) < 3:
        return None

    planar = method if method.startswith("nearest") else f"bi{method}"
    resize = getattr(torch.ops.aten, f"{prefix}{planar}2d{antialias}").default
    corners = [arguments["align_corners"]] if "align_corners" in arguments else []
    matrices = [  # each (old, new)
        resize(torch.eye(size)[None, None], [size, to], *corners, None, scale)[0, 0]
        for size, to, scale in zip(old, new, scales, strict=True)
    ]
    sources = [matrix.argmax(0) for matrix in matrices]

    def resized(x: Tensor, **_: Any) -> Tensor:
        if method.startswith("nearest"):
            return _gathered(x, sources)
        for axis, matrix in enumerate(matrices, 2):
            x = (x.transpose(axis, -1) @ matrix).transpose(axis, -1)
        return x

    return resized


def _pad(call: Call) -> Rewrite | None:
    """Core ML's padding never wraps or crops, and copies edges on the last two axes only."""
    x, amounts = call.tensors[0], call.arguments["pad"]
    mode, crops = call.arguments.get("mode", "constant"), min(amounts, default=0) < 0
    if not crops and (mode == "constant" or (mode != "circular" and len(amounts) <= 4)):
        return None
    pairs = list(zip(amounts[::2], amounts[1::2], strict=True))[::-1]
    margins = list(zip(x.shape[-len(pairs) :], pairs, strict=True))
    if mode == "constant":
        kept = [slice(max(-before, 0), size + min(after, 0)) for size, (before, after) in margins]
        added = [max(amount, 0) for amount in amounts]
        return lambda x, **_: functional.pad(x[..., *kept], added, value=call.arguments["value"])
    sources = [
        functional.pad(torch.arange(float(size))[None, None], pair, mode)[0, 0].long()
        for size, pair in margins
    ]
    return lambda x, **_: _gathered(x, sources)


def _gathered(x: Tensor, sources: list[Tensor]) -> Tensor:
    """Each of the last axes, read at its listed positions."""
    for axis, positions in enumerate(sources, x.ndim - len(sources)):
        x = x.index_select(axis, positions)
    return x


def _convolution(call: Call) -> Rewrite | None:
    """coremltools mistakes a transposed one's output padding, unless it only lessens a 2-D crop."""
    crops, extras = call.arguments["padding"], call.arguments["output_padding"]
    if not call.arguments["transposed"] or not any(extras):
        return None
    pairs = [(-crop, extra - crop) for crop, extra in zip(crops, extras, strict=True)]
    if len(pairs) == 2 and all(after <= 0 for _, after in pairs):
        return None

    def convolved(bias: Tensor | None, **others: Any) -> Tensor:
        none = [0] * len(pairs)
        whole = call.result(**others | {"bias": None, "padding": none, "output_padding": none})
        fitted = functional.pad(whole, [amount for pair in reversed(pairs) for amount in pair])
        return fitted if bias is None else fitted + bias.reshape(-1, *[1] * len(pairs))

    return convolved


def _position(call: Call) -> Rewrite | None:
    """Given no axis, coremltools searches the last one instead of the whole tensor."""
    if call.arguments["dim"] is not None:
        return None
    leading = [1] * (call.arguments["x"].ndim - 1) if call.arguments["keepdim"] else []
    return lambda x, **_: call.result(x=x.reshape(*leading, -1), dim=-1)


def _scaled_sum(call: Call) -> Rewrite | None:
    if call.arguments.get("alpha", 1) == 1:
        return None
    sign = 1 if call.name == "add" else -1
    return lambda x, other, alpha: x + other * (sign * alpha)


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
    shape = [*call.tensors[0].shape]
    shape[axis] = len(index)

    def assigned(x: Tensor, indices: list[Tensor], values: Tensor, accumulate: bool) -> Tensor:
        values = (values + torch.zeros(shape, dtype=x.dtype)).transpose(0, axis)
        moved = x.transpose(0, axis).index_put((indices[axis],), values, accumulate)
        return moved.transpose(0, axis)

    return assigned


_RULES: dict[str, Callable[[Call], Rewrite | None]] = {
    "_convolution": _convolution,
    "add": _scaled_sum,
    "argmax": _position,
    "argmin": _position,
    "constant_pad_nd": _pad,
    "convolution": _convolution,
    "group_norm": _with_flat_maps,
    "index_put": _assignment,
    "instance_norm": _instance_norm,
    "lerp": lambda _: lambda x, end, weight: x + weight * (end - x),
    "pad": _pad,
    # coremltools adds 0.0001 to the divisor, and `1 / x` comes here too.
    "reciprocal": lambda _: lambda x: torch.div(torch.tensor(1.0), x),
    "rms_norm": lambda _: _rms_norm,
    "std_mean": _with_mean,
    "sub": _scaled_sum,
    "var_mean": _with_mean,
}
