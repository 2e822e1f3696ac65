"""Operations that reshape, join, part and pad tensors, in ways that no value decides."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from torch.nn import functional

from toolkit_export.base.batches import Array
from toolkit_export.formats.coreml.operations.arrays import tensor


def _reshape(x: Array, shape: Array) -> Array:
    """A zero keeps the input's size, counting axes from the last."""
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape, -len(shape))])


def _squeeze(x: Array, axes: Array | None = None) -> Array:
    """An axis that is longer than 1 stays."""
    return x.squeeze(None if axes is None else tuple(n for n in axes if x.shape[n] == 1))


def _concat(values: list[Array], axis: int, interleave: bool) -> Array:
    if not interleave:
        return np.concatenate(values, axis)
    joined = np.stack(values, axis % values[0].ndim + 1)
    return joined.reshape(np.concatenate(values, axis).shape)


def _split(
    x: Array, axis: int, num_splits: int | None = None, split_sizes: Array | None = None
) -> tuple[Array, ...]:
    parts: Any = num_splits if split_sizes is None else split_sizes.cumsum()[:-1]
    return tuple(np.split(x, parts, axis))


def _pad(
    x: Array, pad: Array, mode: Literal["constant", "reflect", "replicate"], constant_val: float
) -> Array:
    margins = [(0, 0)] * (x.ndim - len(pad) // 2) + pad.reshape(-1, 2).tolist()
    if mode == "constant":
        return np.pad(x, margins, constant_values=constant_val)
    return np.pad(x, margins, "reflect" if mode == "reflect" else "edge")


def _crop(x: Array, crop_height: Array, crop_width: Array) -> Array:
    (top, bottom), (left, right) = crop_height, crop_width
    return x[..., top : x.shape[-2] - bottom, left : x.shape[-1] - right]


def _band_part(x: Array, lower: int, upper: int) -> Array:
    """A negative bound keeps that whole triangle."""
    below = x if upper < 0 else np.tril(x, upper)
    return below if lower < 0 else np.triu(below, -lower)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "band_part": _band_part,
    "concat": _concat,
    "crop": _crop,
    "expand_dims": lambda x, axes: np.expand_dims(x, tuple(axes)),
    "fill": lambda shape, value: np.full(shape, value),
    "fill_like": lambda ref_tensor, value: np.full(ref_tensor.shape, value),
    "pad": _pad,
    "pixel_shuffle": lambda x, upscale_factor: functional.pixel_shuffle(tensor(x), upscale_factor),
    "pixel_unshuffle": lambda x, downscale_factor: functional.pixel_unshuffle(
        tensor(x), downscale_factor
    ),
    "range_1d": lambda start, end, step: np.arange(start, end, step),
    "reshape": _reshape,
    "reverse": lambda x, axes=None: np.flip(x, None if axes is None else tuple(axes)),
    "shape": lambda x: np.array(x.shape),
    "split": _split,
    "squeeze": _squeeze,
    "stack": lambda values, axis: np.stack(values, axis),
    "tile": lambda x, reps: np.tile(x, reps),
    "transpose": lambda x, perm: x.transpose(perm),
}
