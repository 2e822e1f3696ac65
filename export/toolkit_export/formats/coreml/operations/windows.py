"""Convolutions and pools: a window that slides over one, two or three axes."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import torch
from torch.nn import functional

from toolkit_export.base.batches import Array
from toolkit_export.formats.coreml.operations.arrays import along, last_axis_first, tensor


def _maps(x: Array) -> torch.Tensor:
    """PyTorch's depthwise convolutions and pools are several times faster with channels last."""
    return tensor(x).contiguous(memory_format=torch.channels_last) if x.ndim == 4 else tensor(x)


def _margins(pad_type: str, pad: Array | None, axes: int) -> Array:
    """(axes, 2): before and after."""
    return (
        pad.reshape(-1, 2) if pad_type == "custom" and pad is not None else np.zeros((axes, 2), int)
    )


def _conv(
    x: Array,
    weight: Array,
    strides: Array,
    dilations: Array,
    groups: int,
    pad_type: Literal["valid", "custom", "same"],
    pad: Array | None = None,
    bias: Array | None = None,
) -> Any:
    margins = _margins(pad_type, pad, x.ndim - 2)
    if pad_type == "same":
        reach = (np.array(weight.shape[2:]) - 1) * dilations + 1
        total = np.maximum(reach - 1 - (np.array(x.shape[2:]) - 1) % strides, 0)
        margins = np.stack([total // 2, total - total // 2], 1)
    maps, shared = _maps(x), margins.min(1)
    if (uneven := margins - shared[:, None]).any():
        maps = functional.pad(maps, last_axis_first(uneven))
    convolve = getattr(functional, f"conv{x.ndim - 2}d")
    offsets = None if bias is None else tensor(bias)
    arguments = strides.tolist(), shared.tolist(), dilations.tolist(), int(groups)
    return convolve(maps, tensor(weight), offsets, *arguments)


def _conv_transpose(
    x: Array,
    weight: Array,
    strides: Array,
    dilations: Array,
    groups: int,
    pad_type: Literal["valid", "custom"],
    pad: Array | None = None,
    bias: Array | None = None,
) -> Any:
    convolve = getattr(functional, f"conv_transpose{x.ndim - 2}d")
    whole = convolve(
        _maps(x), tensor(weight), None, strides.tolist(), 0, 0, int(groups), dilations.tolist()
    )
    cropped = functional.pad(whole, last_axis_first(-_margins(pad_type, pad, x.ndim - 2))).numpy()
    return cropped if bias is None else cropped + along(bias, 1, x.ndim)


def _pool(kind: Literal["avg", "max"]) -> Callable[..., Any]:
    def pool(
        x: Array,
        kernel_sizes: Array,
        strides: Array,
        pad_type: Literal["valid", "custom"],
        pad: Array,
        ceil_mode: bool,
        exclude_padding_from_average: bool = False,
    ) -> Any:
        margins = _margins(pad_type, pad, x.ndim - 2)
        reduce = getattr(functional, f"{kind}_pool{x.ndim - 2}d")

        def windows(values: Array, fill: float) -> Any:
            padded = functional.pad(_maps(values), last_axis_first(margins), value=fill)
            pooled = reduce(
                padded, kernel_sizes.tolist(), strides.tolist(), ceil_mode=bool(ceil_mode)
            )
            if not ceil_mode:
                return pooled
            counts = -(-(x.shape[2:] + margins[:, 0]) // strides)  # none starts after the input
            return pooled[..., *map(slice, counts)]

        pooled = windows(x, 0.0 if kind == "avg" else -np.inf)
        if exclude_padding_from_average:
            return pooled / windows(np.ones_like(x[:1, :1]), 0.0)
        return pooled

    return pool


OPERATIONS: dict[str, Callable[..., Any]] = {
    "avg_pool": _pool("avg"),
    "conv": _conv,
    "conv_transpose": _conv_transpose,
    "max_pool": _pool("max"),
}
