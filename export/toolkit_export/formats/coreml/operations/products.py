"""Matrix products, and attention, which is two of them."""

from collections.abc import Callable
from typing import Any, Literal

import torch
from torch.nn import functional

from toolkit_export.base.batches import Array
from toolkit_export.formats.coreml.operations.arrays import tensor


def _linear(x: Array, weight: Array, bias: Array | None = None) -> Any:
    return functional.linear(tensor(x), tensor(weight), None if bias is None else tensor(bias))


def _matmul(x: Array, y: Array, transpose_x: bool, transpose_y: bool) -> Any:
    return tensor(x.mT if transpose_x else x) @ tensor(y.mT if transpose_y else y)


def _einsum(values: list[Array], equation: Literal["nchw,nwhu->nchu", "chw,whr->chr"]) -> Any:
    return torch.einsum(equation, *map(tensor, values))


def _attention(query: Array, key: Array, value: Array, attn_mask: Array | None = None) -> Any:
    """Written out, since PyTorch's own gives zero where a row is all masked, and MIL gives NaN."""
    scores = tensor(query) @ tensor(key).mT / query.shape[-1] ** 0.5
    if attn_mask is not None:
        mask = tensor(attn_mask)
        scores = scores.where(mask, -torch.inf) if mask.dtype == torch.bool else scores + mask
    return scores.softmax(-1) @ tensor(value)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "einsum": _einsum,
    "linear": _linear,
    "matmul": _matmul,
    "scaled_dot_product_attention": _attention,
}
