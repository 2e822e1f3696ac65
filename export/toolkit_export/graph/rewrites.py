"""Other ways to compute PyTorch's operations, for those that several converters lack or mistake.

Each format has a table of rules, which say when it needs one.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Rewrite = Callable[..., Any]  # takes a call's arguments by name, and gives its results
Margins = Sequence[tuple[int, int]]  # before and after each of the last axes; a negative one crops

_RESIZE = re.compile(r"(_?upsample_)(?:bi|tri)?(nearest|nearest_exact|linear|cubic)[123]d(_aa)?")
RESIZES = [
    *(f"{method}{n}d" for method in ("upsample_nearest", "_upsample_nearest_exact") for n in "123"),
    *(f"upsample_{method}" for method in ("linear1d", "bilinear2d", "trilinear3d", "bicubic2d")),
    *(f"_upsample_{method}2d_aa" for method in ("bilinear", "bicubic")),
]
POOLS = [f"{kind}_pool{n}d" for kind in ("avg", "max") for n in "123"]
EXPANSIONS = "expand", "expand_as", "broadcast_to"
ADAPTIVE_MAXIMA = [f"adaptive_max_pool{n}d" for n in "123"]


@dataclass(frozen=True)
class Call:
    """One aten operation. A tensor among its arguments has a shape and no true values."""

    name: str
    operator: Any
    arguments: dict[str, Any]  # by their names in its schema, but the first is `x`

    def result(self, **changes: Any) -> Any:
        names = (argument.name for argument in self.operator._schema.arguments)
        return self.operator(**dict(zip(names, (self.arguments | changes).values(), strict=True)))

    def by_axis(self, name: str) -> list[int]:
        """A size of a convolution or pool, which may have been given once for all axes."""
        axes = int(self.name[-2]) if self.name.endswith("d") else len(self.arguments[name])
        values = [*(self.arguments[name] or self.arguments["kernel_size"])]  # an omitted stride
        return values * (axes // len(values))


Rule = Callable[[Call], Rewrite | None]  # None leaves the call as it is


def padded(x: Tensor, margins: Margins, value: float | None = None) -> Tensor:
    """No converter takes a negative padding, so that is a slice."""
    pairs = zip(x.shape[-len(margins) :], margins, strict=True)
    kept: list[Any] = [
        slice(max(-before, 0), size + min(after, 0)) for size, (before, after) in pairs
    ]
    added = [max(amount, 0) for pair in reversed(margins) for amount in pair]
    x = x[..., *kept]
    return functional.pad(x, added, value=value) if any(added) else x


def gathered(x: Tensor, sources: Sequence[Tensor]) -> Tensor:
    """Each of the last axes, read at its listed positions."""
    for axis, positions in enumerate(sources, x.ndim - len(sources)):
        x = x.index_select(axis, positions)
    return x


def has_whole_size(call: Call) -> bool:
    """Whether a resize's factors are those that its sizes imply, which is all a file stores."""
    return all(scale in (None, to / size) for size, to, scale in _resized_axes(call))


def resize_on_phones(call: Call) -> Rewrite | None:
    """Core ML and TFLite have whole multiples of nearest, and linear to a whole size.

    Their converters refuse most others, or sample elsewhere without a word.
    """
    axes, (_, method, antialias) = _resized_axes(call), _kind_of_resize(call)
    multiple = all(to % size == 0 for size, to, _ in axes)
    native = (method == "linear" and not antialias) or (method == "nearest" and multiple)
    return None if native and has_whole_size(call) and len(axes) < 3 else resize(call)


def resize(call: Call) -> Rewrite:
    """Every resize is one matrix for each axis, and resizing an identity matrix reveals it."""
    arguments, (prefix, method, antialias) = call.arguments, _kind_of_resize(call)
    planar = method if method.startswith("nearest") else f"bi{method}"
    operator = getattr(torch.ops.aten, f"{prefix}{planar}2d{antialias}").default
    corners = [arguments["align_corners"]] if "align_corners" in arguments else []
    matrices = [  # each (old, new)
        operator(torch.eye(size)[None, None], [size, to], *corners, None, scale)[0, 0]
        for size, to, scale in _resized_axes(call)
    ]
    sources = [matrix.argmax(0) for matrix in matrices]

    def resized(x: Tensor, **_: Any) -> Tensor:
        if method.startswith("nearest"):
            return gathered(x, sources)
        for axis, matrix in enumerate(matrices, 2):
            x = (x.transpose(axis, -1) @ matrix).transpose(axis, -1)
        return x

    return resized


def _kind_of_resize(call: Call) -> tuple[str, ...]:
    match = _RESIZE.fullmatch(call.name)
    assert match
    return match.groups("")


def _resized_axes(call: Call) -> list[tuple[int, int, float | None]]:
    """Each one's old size, its new size, and its factor if one was given."""
    old, new = call.arguments["x"].shape[2:], call.result().shape[2:]
    scales = call.arguments.get("scale_factors") or [
        scale for key, scale in call.arguments.items() if key.startswith("scales")
    ]
    return [*zip(old, new, scales or [None] * len(old), strict=True)]


def pad(call: Call) -> Rewrite:
    amounts, mode = call.arguments["pad"], call.arguments.get("mode", "constant")
    margins = [*zip(amounts[::2], amounts[1::2], strict=True)][::-1]
    if mode == "constant":
        return lambda x, **_: padded(x, margins, call.arguments["value"])
    sources = [
        functional.pad(torch.arange(float(size))[None, None], pair, mode)[0, 0].long()
        for size, pair in zip(call.arguments["x"].shape[-len(margins) :], margins, strict=True)
    ]
    return lambda x, **_: gathered(x, sources)


def transposed_convolution(call: Call) -> Rewrite:
    """One without any padding, which is then cut or widened to the size that was asked for."""
    pairs = zip(call.by_axis("padding"), call.by_axis("output_padding"), strict=True)
    margins = [(-crop, extra - crop) for crop, extra in pairs]
    bare = dict.fromkeys(("padding", "output_padding"), [0] * len(margins))
    widens = any(after > 0 for _, after in margins)

    def convolved(bias: Tensor | None, **others: Any) -> Tensor:
        if bias is None or not widens:
            return padded(call.result(**others | bare, bias=bias), margins)
        return convolved(None, **others) + bias.reshape(-1, *[1] * len(margins))

    return convolved


def pool(call: Call) -> Rewrite | None:
    """Padding, and then pools over two axes that need none. A constant corrects the divisors."""
    if set(call.arguments.get("dilation", [1])) != {1}:
        return None
    x, is_max = call.arguments["x"], call.name.startswith("max")
    kernel, stride, before = map(call.by_axis, ("kernel_size", "stride", "padding"))
    axes = len(kernel)
    ones = torch.ones(1, 1, *x.shape[-axes:])
    wanted = call.result(x=ones)
    sizes = zip(x.shape[-axes:], wanted.shape[2:], kernel, stride, before, strict=True)
    margins = [(b, max((new - 1) * s + k - b - old, 0)) for old, new, k, s, b in sizes]
    plain = functional.max_pool2d if is_max else functional.avg_pool2d

    def pooled(x: Tensor) -> Tensor:
        leading = x.shape[:-axes]
        if is_max:  # a copy of the edge is never a new maximum, and unlike -inf it fits int8
            x = _with_edges(x, margins) if any(map(any, margins)) else x
        else:
            x = padded(x, margins)
        if axes == 2:
            return plain(x, kernel, stride)
        if axes == 3:
            planes = plain(x.reshape(1, -1, *x.shape[-2:]), kernel[1:], stride[1:])
            x = planes.reshape(*leading, x.shape[-3], -1)
        else:
            x = x[..., None]
        x = plain(x.reshape(1, -1, *x.shape[-2:]), (kernel[0], 1), (stride[0], 1))
        return x.reshape(*leading, *wanted.shape[2:])

    factors = (wanted / pooled(ones))[0, 0]
    if torch.allclose(factors, torch.ones(())):
        return lambda x, **_: pooled(x)
    return lambda x, **_: pooled(x) * factors


def _with_edges(x: Tensor, margins: Margins) -> Tensor:
    for axis, (before, after) in enumerate(margins, -len(margins)):
        first, last = x.narrow(axis, 0, 1), x.narrow(axis, x.shape[axis] - 1, 1)
        x = torch.cat([*[first] * before, x, *[last] * after], axis)
    return x


def adaptive_maximum(call: Call) -> Rewrite:
    """Without the positions. Windows of unequal size read their last value more than once."""
    sizes = call.by_axis("output_size")
    axes = [*zip(call.arguments["x"].shape[-len(sizes) :], sizes, strict=True)]
    if set(sizes) == {1}:
        return lambda x, **_: (x.amax([*range(-len(sizes), 0)], keepdim=True), None)
    if len(axes) == 2 and all(old % new == 0 for old, new in axes):
        return lambda x, **_: (functional.max_pool2d(x, [old // new for old, new in axes]), None)
    reads = []  # for each axis, the first position of every window, then the second, and so on
    for old, new in axes:
        first, last = torch.arange(new) * old // new, (torch.arange(1, new + 1) * old - 1) // new
        reads.append([(first + n).minimum(last) for n in range(int((last - first).max()) + 1)])

    def pooled(x: Tensor, **_: Any) -> tuple[Tensor, None]:
        for axis, positions in enumerate(reads, x.ndim - len(reads)):
            x = reduce(torch.maximum, [x.index_select(axis, each) for each in positions])
        return x, None

    return pooled


def windows(call: Call) -> Rewrite:
    """`Tensor.unfold`. The windows' values are gathered, unless they lie end to end already."""
    shape, size = call.arguments["x"].shape, call.arguments["size"]
    axis = call.arguments["dimension"] % len(shape)
    positions = torch.arange(shape[axis]).unfold(0, size, call.arguments["step"]).flatten()
    end_to_end = positions.tolist() == [*range(shape[axis])]
    order = [*range(axis + 1), *range(axis + 2, len(shape) + 1), axis + 1]

    def unfolded(x: Tensor, **_: Any) -> Tensor:
        x = x if end_to_end else x.index_select(axis, positions)
        return x.reshape(*shape[:axis], -1, size, *shape[axis + 1 :]).permute(order)

    return unfolded


def fold(call: Call) -> Rewrite:
    """A transposed convolution of each channel, whose kernels each hold a single one."""
    names = "output_size", "kernel_size", "dilation", "padding", "stride"
    size, kernel, dilation, padding, stride = ((call.arguments[n] * 2)[:2] for n in names)
    spans = [step * (length - 1) + 1 for length, step in zip(kernel, dilation, strict=True)]
    ones = torch.zeros(math.prod(kernel), 1, *spans)
    ones[..., :: dilation[0], :: dilation[1]] = torch.eye(len(ones)).view(-1, 1, *kernel)
    rooms = [n + 2 * crop - span for n, crop, span in zip(size, padding, spans, strict=True)]
    blocks = [room // step + 1 for room, step in zip(rooms, stride, strict=True)]
    margins = [(-p, room % s - p) for p, room, s in zip(padding, rooms, stride, strict=True)]
    shape = call.result().shape

    def folded(x: Tensor, **_: Any) -> Tensor:
        sums = functional.conv_transpose2d(x.reshape(-1, len(ones), *blocks), ones, stride=stride)
        return padded(sums, margins).reshape(shape)

    return folded


def position(call: Call) -> Rewrite | None:
    """`argmax` or `argmin` given no axis, for which converters give another shape or answer."""
    if call.arguments["dim"] is not None:
        return None
    leading = [1] * (call.arguments["x"].ndim - 1) if call.arguments["keepdim"] else []
    return lambda x, **_: call.result(x=x.reshape(*leading, -1), dim=-1)


def constant(call: Call) -> Rewrite:
    """For an operation that reads no tensor's values."""
    values = call.result()
    return lambda **_: values.clone()


def indexed_flags(call: Call) -> Rewrite | None:
    """As in a transformer's mask. TFLite 2.14 gathers no flags, and Core ML makes them float16."""
    if call.arguments["x"].dtype != torch.bool:
        return None
    return lambda x, indices: call.operator(x.float(), indices) > 0


def by_rows(call: Call) -> Rewrite | None:
    """A picture's `addcmul` by channel. XNNPACK broadcasts a row far faster than three values."""
    shift, picture, scale, factor = call.arguments.values()
    if factor != 1 or picture.ndim != 4 or not shift.shape == scale.shape == picture.shape[3:]:
        return None
    width = picture.shape[2]

    def normalised(x: Tensor, tensor1: Tensor, tensor2: Tensor, **_: Any) -> Tensor:
        # TFLite's converter would leave a `repeat` of these constants to the phone.
        rows = tensor1.flatten(2) * torch.cat([tensor2] * width) + torch.cat([x] * width)
        return rows.reshape(picture.shape)

    return normalised


def scaled_sum(call: Call) -> Rewrite | None:
    if call.arguments.get("alpha", 1) == 1:
        return None
    sign = 1 if call.name == "add" else -1
    return lambda x, other, alpha: x + other * (sign * alpha)
