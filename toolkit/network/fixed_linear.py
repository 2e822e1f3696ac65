"""Constant linear maps, which stand in for slices, gathers and sums in the fused graph.

Phone GPUs refuse GATHER_ND and rank-2 slices, and all of them run FULLY_CONNECTED.
"""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn


class FixedLinear(nn.Module):
    """x -> matrix @ x + offset, for a batch of rows."""

    matrix: Tensor
    offset: Tensor
    __call__: Callable[..., Tensor]  # nn.Module's gives Any

    def __init__(self, matrix: ArrayLike, offset: ArrayLike = 0.0) -> None:
        super().__init__()
        rows = np.atleast_2d(matrix)
        offsets = np.broadcast_to(np.asarray(offset), len(rows))
        self.register_buffer("matrix", torch.tensor(rows, dtype=torch.float32), persistent=False)
        self.register_buffer("offset", torch.tensor(offsets, dtype=torch.float32), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.linear(x, self.matrix, self.offset)


def pick(indices: Iterable[int], width: int) -> FixedLinear:
    """x -> x[indices], for rows of `width` values."""
    return FixedLinear(np.eye(width)[list(indices)])


def sum_runs(count: int, length: int) -> FixedLinear:
    """Add up each of `count` runs of `length` neighbouring values."""
    return FixedLinear(np.kron(np.eye(count), np.ones(length)))
