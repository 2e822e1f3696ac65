"""Rounds a layer's weights so that their errors cancel on what the layer really reads.

Neighbouring pixels, and many channels, rise and fall together. So each weight's error is handed on
to those not yet rounded, as in GPTQ (Frantar et al., 2022), and the mean error to the bias.
"""

from typing import Any

import torch
from torch import Tensor
from torch.fx import Node
from torch.nn import functional

_PLACES = 64  # in each case, at which a layer's input is sampled
_MOST_TOGETHER = 1200  # weights of one row that share their errors; time grows with its square
_DAMPING = 0.003  # of the mean variance, for inputs unlike those that were seen
_DAMPING_IF_FEW = 0.1  # that much more, where there is only one sample for each weight of a row


class Rounder:
    """Gathers the mean and covariance of one layer's input, for each block of its kernel."""

    def __init__(self, layer: Node, kernel: Tensor, bias: Tensor, device: torch.device) -> None:
        self._layer, self._kernel, self._bias = layer, kernel, bias
        self._exact = kernel.flatten(1).to(device, copy=True), bias.clone()
        width = kernel[0].numel()
        self._groups = _sizes(layer)[3] if kernel.ndim == 4 else 1
        size = max(n for n in range(1, min(width, _MOST_TOGETHER) + 1) if width % n == 0)
        self._sums = torch.zeros(self._groups * width // size, 1, size, device=device)
        self._products = torch.zeros(len(self._sums), size, size, device=device)
        self._count, self._centre = 0, torch.zeros_like(self._sums)
        self._random = torch.Generator().manual_seed(0)

    def observe(self, x: Tensor) -> None:
        rows = self._rows(x).to(self._sums.device)
        rows = rows.reshape(len(rows), len(self._sums), -1).transpose(0, 1)
        if not self._count:  # a large mean would swamp the covariance in float32
            self._centre = rows.mean(1, keepdim=True)
        rows = (rows - self._centre).contiguous()
        self._sums += rows.sum(1, keepdim=True)
        self._products.baddbmm_(rows.mT, rows)
        self._count += rows.shape[1]

    def round(self, most: int) -> None:
        """Onto every converter's grid: a row's largest weight is `most` of its steps."""
        mean, (rows, bias) = self._sums / self._count, self._exact
        largest = rows.abs().max(1, keepdim=True)
        step = largest.values.clamp(min=1e-30) / most
        pinned = torch.zeros_like(rows, dtype=torch.bool).scatter(1, largest.indices, True)
        exact, pinned = self._in_blocks(rows / step), self._in_blocks(pinned)
        shares = _shares(self._products / self._count - mean.mT * mean, self._count)
        errors = torch.zeros_like(exact)
        for column in range(exact.shape[1]):
            own, owed = exact[:, column], shares[:, column, None, :column] @ errors[:, :column]
            level = own.where(pinned[:, column], own + owed[:, 0]).round().clamp(-most, most)
            errors[:, column] = own - level
        missed = ((mean + self._centre) @ errors).reshape(self._groups, -1, errors.shape[2]).sum(1)
        self._bias.copy_(bias + (missed.flatten() * step[:, 0]).cpu())
        levels = (exact - errors).round().reshape(self._groups, rows.shape[1], -1)
        self._kernel.copy_((levels.mT.reshape(rows.shape) * step).reshape(self._kernel.shape))

    def _in_blocks(self, rows: Tensor) -> Tensor:
        """(blocks, a block's columns, a group's rows)."""
        by_group = rows.reshape(self._groups, -1, rows.shape[1]).mT
        return by_group.reshape(len(self._sums), -1, by_group.shape[2]).contiguous()

    def _rows(self, x: Tensor) -> Tensor:
        """What the kernel's rows multiply, at some places."""
        if self._kernel.ndim == 2:
            x = x.reshape(-1, x.shape[-1])
            return x[self._places(len(x))]
        stride, padding, dilation, _ = _sizes(self._layer)
        x = x.reshape(-1, *x.shape[-3:])
        x = functional.pad(x, [padding[1]] * 2 + [padding[0]] * 2) if any(padding) else x
        for axis, size in enumerate(self._kernel.shape[2:]):
            windows = x.unfold(2 + axis, dilation[axis] * (size - 1) + 1, stride[axis])
            x = windows[..., :: dilation[axis]]
        x = x.movedim(1, 3)
        return x[torch.unravel_index(self._places(x.shape[:3].numel()), x.shape[:3])].flatten(1)

    def _places(self, count: int) -> Tensor:
        if count <= _PLACES:
            return torch.arange(count)
        return torch.randint(count, (_PLACES,), generator=self._random)


def _sizes(convolution: Node) -> list[Any]:
    """Its stride, padding and dilation for each axis, and its groups."""
    given: list[Any] = [*convolution.args[3:]]
    *sizes, groups = given + [[1], [0], [1], 1][len(given) :]
    return [*([*each, *each][:2] for each in sizes), groups]


def _shares(covariance: Tensor, samples: int) -> Tensor:
    """[block, j, i], for i < j, is the share of column i's error that column j makes up for."""
    damping = _DAMPING + _DAMPING_IF_FEW * covariance.shape[1] / samples
    damped = covariance.double()
    variances = damped.diagonal(0, 1, 2)
    variances += damping * variances.mean(1, keepdim=True).clamp(min=1e-20)
    upper = torch.linalg.cholesky(damped.flip(1, 2)).flip(1, 2)
    shares: Tensor = (upper / upper.diagonal(0, 1, 2)[:, None]).mT.float().contiguous()
    return shares
