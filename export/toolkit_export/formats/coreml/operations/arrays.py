"""Hands arrays to PyTorch, whose kernels do the heavy operations, and aligns them by axis."""

from typing import Any

import numpy as np
import torch

from toolkit_export.base.batches import Array


def tensor(values: Any) -> torch.Tensor:
    """Shares the array's memory, unless it runs backwards, which PyTorch cannot express."""
    array = np.asarray(values)
    return torch.from_numpy(array.copy() if min(array.strides, default=0) < 0 else array)


def along(values: Any, axis: int | None, rank: int) -> Array:
    """One number, or one for each position on `axis`, shaped to broadcast."""
    shape = [-1 if axis is not None and n == axis % rank else 1 for n in range(rank)]
    return np.asarray(values, np.float32).reshape(shape)


def last_axis_first(pairs: Any) -> list[int]:
    """MIL's (before, after) for each axis, in the order that PyTorch pads."""
    amounts: list[int] = np.reshape(pairs, (-1, 2))[::-1].ravel().tolist()
    return amounts
