"""The MIL operations that the interpreter knows. Parameters carry MIL's own names."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from export.base.errors import UnavailableError
from export.contract import Array


def _padding(pad_type: str, pad: Array | None) -> list[int]:
    """MIL's (top, bottom, left, right) in the order that PyTorch pads: last axis first."""
    if pad_type not in ("custom", "valid"):
        raise UnavailableError(f"The Core ML interpreter does not know `{pad_type}` padding.")
    return [] if pad is None else np.reshape(pad, (-1, 2))[::-1].ravel().tolist()


def _conv(
    x: Array,
    weight: Array,
    strides: Array,
    dilations: Array,
    groups: int,
    pad_type: str,
    pad: Array | None = None,
    bias: Array | None = None,
) -> Array:
    padded = functional.pad(torch.tensor(x), _padding(pad_type, pad))
    convolve = getattr(functional, f"conv{x.ndim - 2}d")
    offsets = None if bias is None else torch.tensor(bias)
    arguments = strides.tolist(), 0, dilations.tolist(), int(groups)
    return np.asarray(convolve(padded, torch.tensor(weight), offsets, *arguments))


def _pool(kind: str) -> Callable[..., Array]:
    def pool(
        x: Array,
        kernel_sizes: Array,
        strides: Array,
        pad_type: str,
        pad: Array,
        ceil_mode: bool,
        exclude_padding_from_average: bool = False,
    ) -> Array:
        def windows(values: Array, fill: float) -> torch.Tensor:
            padded = functional.pad(torch.tensor(values), _padding(pad_type, pad), value=fill)
            reduce = getattr(functional, f"{kind}_pool{x.ndim - 2}d")
            sizes = kernel_sizes.tolist(), strides.tolist()
            return torch.as_tensor(reduce(padded, *sizes, ceil_mode=bool(ceil_mode)))

        pooled = windows(x, 0.0 if kind == "avg" else -np.inf)
        if exclude_padding_from_average:
            pooled = pooled / windows(np.ones_like(x), 0.0)
        return pooled.numpy()

    return pool


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(x: Array, keep_dims: bool, axes: Array | None = None) -> Any:
        return function(x, axis=None if axes is None else tuple(axes), keepdims=bool(keep_dims))

    return reduce


def _batch_norm(
    x: Array, mean: Array, variance: Array, epsilon: float, gamma: Any = 1.0, beta: Any = 0.0
) -> Array:
    channels_last = np.moveaxis(x, 1, -1)
    normalised: Array = (channels_last - mean) / np.sqrt(variance + epsilon) * gamma + beta
    return np.moveaxis(normalised, -1, 1)


def _concat(values: list[Array], axis: int, interleave: bool) -> Array:
    if not interleave:
        return np.concatenate(values, axis)
    joined = np.stack(values, axis % values[0].ndim + 1)
    return joined.reshape(np.concatenate(values, axis).shape)


def _matmul(x: Array, y: Array, transpose_x: bool, transpose_y: bool) -> Any:
    return (x.mT if transpose_x else x) @ (y.mT if transpose_y else y)


def _along(values: Any, axis: int | None, rank: int) -> Array:
    """A scale or zero point, which is one number or one for each position on `axis`."""
    shape = [-1 if axis is not None and n == axis % rank else 1 for n in range(rank)]
    return np.reshape(values, shape).astype(np.float32)


def _quantize(
    input: Array, scale: Any, output_dtype: str, zero_point: Any = 0, axis: int | None = None
) -> Any:
    scale, zero_point = (_along(values, axis, input.ndim) for values in (scale, zero_point))
    limits = np.iinfo(output_dtype)
    return np.clip(np.rint(input / scale) + zero_point, limits.min, limits.max)


def _dequantize(input: Array, scale: Any, zero_point: Any = 0, axis: int | None = None) -> Any:
    return (input - _along(zero_point, axis, input.ndim)) * _along(scale, axis, input.ndim)


def _slice(
    x: Array,
    begin: Array,
    end: Array,
    stride: Any = 1,
    begin_mask: Any = False,
    end_mask: Any = False,
    squeeze_mask: Any = False,
) -> Any:
    axes = np.broadcast(begin, end, stride, begin_mask, end_mask, squeeze_mask)
    index = [
        start if squeezed else slice(None if no_start else start, None if no_stop else stop, step)
        for start, stop, step, no_start, no_stop, squeezed in axes
    ]
    return x[tuple(index)]


OPERATIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda x: np.abs(x),
    "add": lambda x, y: x + y,
    "avg_pool": _pool("avg"),
    "batch_norm": _batch_norm,
    "cast": lambda x, dtype: x,  # every result is rounded to its declared type
    "clip": lambda x, alpha, beta: np.clip(x, alpha, beta),
    "concat": _concat,
    "conv": _conv,
    "cos": lambda x: np.cos(x),
    "dequantize": _dequantize,
    "exp": lambda x: np.exp(x),
    "expand_dims": lambda x, axes: np.expand_dims(x, tuple(axes)),
    "floor": lambda x: np.floor(x),
    "identity": lambda x: x,
    "leaky_relu": lambda x, alpha: np.where(x < 0, alpha * x, x),
    "linear": lambda x, weight, bias=0.0: x @ weight.T + bias,
    "log": lambda x, epsilon: np.log(x + epsilon),
    "matmul": _matmul,
    "max_pool": _pool("max"),
    "maximum": lambda x, y: np.maximum(x, y),
    "minimum": lambda x, y: np.minimum(x, y),
    "mul": lambda x, y: x * y,
    "pow": lambda x, y: x**y,
    "quantize": _quantize,
    "real_div": lambda x, y: x / y,
    "reduce_max": _reduction(np.max),
    "reduce_mean": _reduction(np.mean),
    "reduce_sum": _reduction(np.sum),
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6),
    "reshape": lambda x, shape: x.reshape(shape),
    "rsqrt": lambda x, epsilon: 1 / np.sqrt(x + epsilon),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "sigmoid_hard": lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1),
    "silu": lambda x: x / (1 + np.exp(-x)),
    "sin": lambda x: np.sin(x),
    "slice_by_index": _slice,
    "softmax": lambda x, axis: torch.tensor(x).softmax(int(axis)).numpy(),
    "sqrt": lambda x: np.sqrt(x),
    "square": lambda x: x * x,
    "squeeze": lambda x, axes=None: np.squeeze(x, None if axes is None else tuple(axes)),
    "sub": lambda x, y: x - y,
    "tanh": lambda x: np.tanh(x),
    "transpose": lambda x, perm: x.transpose(perm),
}
