"""Arithmetic, comparisons and activations: one result for each element."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import torch
from torch.nn import functional

from toolkit_export.base.batches import Array
from toolkit_export.formats.coreml.operations.arrays import along, tensor


def _unary(function: Callable[[torch.Tensor], torch.Tensor]) -> Callable[..., Any]:
    return lambda x: function(tensor(x))


def _binary(function: np.ufunc) -> Callable[..., Any]:
    return lambda x, y: function(x, y)


def _gelu(x: Array, mode: Literal["EXACT", "TANH_APPROXIMATION", "SIGMOID_APPROXIMATION"]) -> Any:
    if mode == "SIGMOID_APPROXIMATION":
        return x * tensor(1.702 * x).sigmoid().numpy()
    return functional.gelu(tensor(x), approximate="none" if mode == "EXACT" else "tanh")


def _softplus_parametric(x: Array, alpha: Array, beta: Array) -> Any:
    return along(alpha, 1, x.ndim) * np.logaddexp(0, along(beta, 1, x.ndim) * x)


def _thresholded_relu(x: Array, alpha: np.float32) -> Any:
    """MIL keeps a value that equals the threshold, and PyTorch does not."""
    return functional.threshold(tensor(x), float(np.nextafter(alpha, np.float32(-np.inf))), 0.0)


_NAMED_AS_IN_PYTORCH = (
    *("abs", "ceil", "floor", "round", "sign", "sqrt", "square", "exp", "exp2", "erf"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "atanh"),
    *("logical_not", "relu", "sigmoid"),
)
_NAMED_AS_IN_NUMPY = (
    *("add", "pow", "mod", "maximum", "minimum", "logical_and", "logical_or", "logical_xor"),
    *("equal", "not_equal", "greater", "greater_equal", "less", "less_equal"),
)

OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: _unary(getattr(torch, name)) for name in _NAMED_AS_IN_PYTORCH},
    **{name: _binary(getattr(np, name)) for name in _NAMED_AS_IN_NUMPY},
    "cast": lambda x, dtype: x,  # every result is rounded to its declared type
    "clip": lambda x, alpha, beta: tensor(x).clamp(float(alpha), float(beta)),
    "elu": lambda x, alpha: functional.elu(tensor(x), float(alpha)),
    "floor_div": _binary(np.floor_divide),
    "gelu": _gelu,
    "identity": lambda x: x,
    "inverse": lambda x, epsilon: 1 / (x + epsilon),
    "leaky_relu": lambda x, alpha: functional.leaky_relu(tensor(x), float(alpha)),
    "linear_activation": lambda x, alpha, beta: alpha * x + beta,
    "log": lambda x, epsilon: np.log(x + epsilon),
    "mul": _binary(np.multiply),
    "prelu": lambda x, alpha: functional.prelu(tensor(x), tensor(alpha)),
    "real_div": _binary(np.divide),
    "relu6": _unary(functional.relu6),
    "rsqrt": lambda x, epsilon: 1 / np.sqrt(x + epsilon),
    "select": lambda cond, a, b: np.where(cond, a, b),
    "sigmoid_hard": lambda x, alpha, beta: tensor(alpha * x + beta).clamp_(0, 1),
    "silu": _unary(functional.silu),
    "softplus": _unary(functional.softplus),
    "softplus_parametric": _softplus_parametric,
    "softsign": _unary(functional.softsign),
    "sub": _binary(np.subtract),
    "threshold": lambda x, alpha: np.maximum(x, alpha),
    "thresholded_relu": _thresholded_relu,
}
