"""Operations that scale a tensor by statistics, stored or its own."""

from collections.abc import Callable
from typing import Any

import numpy as np

from toolkit_export.base.batches import Array
from toolkit_export.formats.coreml.operations.arrays import along, tensor


def _standardised(x: Array, axes: tuple[int, ...], epsilon: float) -> Any:
    centred = x - x.mean(axes, keepdims=True)
    return centred / np.sqrt(np.square(centred).mean(axes, keepdims=True) + epsilon)


def _batch_norm(
    x: Array, mean: Array, variance: Array, epsilon: float, gamma: Any = 1.0, beta: Any = 0.0
) -> Any:
    scale = gamma / np.sqrt(variance + epsilon)
    return (x - along(mean, 1, x.ndim)) * along(scale, 1, x.ndim) + along(beta, 1, x.ndim)


def _instance_norm(x: Array, epsilon: float, gamma: Any = 1.0, beta: Any = 0.0) -> Any:
    standard = _standardised(x, tuple(range(2, x.ndim)), epsilon)
    return standard * along(gamma, 1, x.ndim) + along(beta, 1, x.ndim)


def _layer_norm(
    x: Array, axes: Array, epsilon: float, gamma: Array | None = None, beta: Array | None = None
) -> Any:
    over = tuple(axes % x.ndim)
    shape = [size if axis in over else 1 for axis, size in enumerate(x.shape)]
    standard = _standardised(x, over, epsilon)
    scaled = standard if gamma is None else standard * gamma.reshape(shape)
    return scaled if beta is None else scaled + beta.reshape(shape)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "batch_norm": _batch_norm,
    "instance_norm": _instance_norm,
    "layer_norm": _layer_norm,
    "softmax": lambda x, axis: tensor(x).softmax(int(axis)),
}
