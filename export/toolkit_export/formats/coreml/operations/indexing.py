"""Operations that read or write chosen elements: slices, gathers and scatters."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from toolkit_export.base.batches import Array

_Mode = Literal["update", "add"]


def _region(
    begin: Array,
    end: Array,
    stride: Any = 1,
    begin_mask: Any = False,
    end_mask: Any = False,
    squeeze_mask: Any = False,
) -> tuple[Any, ...]:
    axes: Any = np.broadcast(begin, end, stride, begin_mask, end_mask, squeeze_mask)
    return tuple(
        start if squeezed else slice(None if no_start else start, None if no_stop else stop, step)
        for start, stop, step, no_start, no_stop, squeezed in axes
    )


def _slice_by_size(x: Array, begin: Array, size: Array) -> Any:
    """A size of -1 reaches to the end."""
    starts = np.where(begin < 0, begin + x.shape, begin)
    return x[_region(starts, starts + size, end_mask=size == -1)]


def _written(data: Array, index: Any, updates: Array, mode: _Mode) -> Array:
    result = data.copy()
    if mode == "add":
        np.add.at(result, index, updates)
    else:
        result[index] = updates
    return result


def _gather(x: Array, indices: Array, axis: int, batch_dims: Literal[0]) -> Any:
    return x.take(indices, axis)


def _gather_nd(x: Array, indices: Array, batch_dims: Literal[0]) -> Any:
    return x[*np.moveaxis(indices, -1, 0)]


def _along_axis(indices: Array, axis: int) -> tuple[Array, ...]:
    index: list[Array] = list(np.indices(indices.shape, sparse=True))
    index[axis] = indices
    return tuple(index)


def _scatter_along_axis(
    data: Array, indices: Array, updates: Array, axis: int, mode: _Mode
) -> Array:
    return _written(data, _along_axis(indices, axis), updates, mode)


def _scatter_nd(data: Array, indices: Array, updates: Array, mode: _Mode) -> Array:
    return _written(data, tuple(np.moveaxis(indices, -1, 0)), updates, mode)


def _scatter(data: Array, indices: Array, updates: Array, axis: int, mode: _Mode) -> Array:
    return _written(data, (*[slice(None)] * (axis % data.ndim), indices), updates, mode)


def _one_hot(
    indices: Array, one_hot_vector_size: int, axis: int, on_value: Any, off_value: Any
) -> Any:
    hot = np.expand_dims(indices, -1) == np.arange(one_hot_vector_size)
    return np.moveaxis(np.where(hot, on_value, off_value), -1, axis)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "gather": _gather,
    "gather_along_axis": lambda x, indices, axis: x[_along_axis(indices, axis)],
    "gather_nd": _gather_nd,
    "one_hot": _one_hot,
    "scatter": _scatter,
    "scatter_along_axis": _scatter_along_axis,
    "scatter_nd": _scatter_nd,
    "slice_by_index": lambda x, **bounds: x[_region(**bounds)],
    "slice_by_size": _slice_by_size,
    "slice_update": lambda x, update, **bounds: _written(x, _region(**bounds), update, "update"),
}
