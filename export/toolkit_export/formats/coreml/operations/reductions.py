"""Sums, extremes and orderings along axes. Among equal values, the first comes first."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from scipy.special import logsumexp

from toolkit_export.base.batches import Array
from toolkit_export.formats.coreml.operations.arrays import tensor


def _over_axes(function: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(x: Array, keep_dims: bool, axes: Array | None = None) -> Any:
        # numpy sums pairwise only along adjacent elements. Across them, its error grows with the
        # count, and a mean over a large picture would be wrong in the fourth digit.
        adjacent = np.asarray(x, order="C")
        over = None if axes is None else tuple(axes)
        return function(adjacent, axis=over, keepdims=bool(keep_dims))

    return reduce


def _position(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, axis, keep_dims, output_dtype=None: function(x, axis, keepdims=bool(keep_dims))


def _argsort(x: Array, axis: int, ascending: bool) -> Any:
    return tensor(x).argsort(dim=int(axis), descending=not ascending, stable=True).numpy()


def _topk(x: Array, k: int, axis: int, ascending: bool, return_indices: bool = True) -> Any:
    indices = _argsort(x, axis, ascending).take(range(k), axis)
    values = np.take_along_axis(x, indices, axis)
    return (values, indices) if return_indices else values


def _cumsum(x: Array, axis: int, exclusive: Literal[False], reverse: Literal[False]) -> Any:
    return x.cumsum(axis)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "argsort": _argsort,
    "cumsum": _cumsum,
    "reduce_argmax": _position(np.argmax),
    "reduce_argmin": _position(np.argmin),
    "reduce_l2_norm": _over_axes(np.linalg.vector_norm),
    "reduce_log_sum_exp": _over_axes(logsumexp),
    "reduce_max": _over_axes(np.max),
    "reduce_mean": _over_axes(np.mean),
    "reduce_min": _over_axes(np.min),
    "reduce_prod": _over_axes(np.prod),
    "reduce_sum": _over_axes(np.sum),
    "topk": _topk,
}
