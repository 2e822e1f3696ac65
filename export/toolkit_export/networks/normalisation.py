"""Tells a wrong `--mean` and `--std` from what a network's first batch norm saw in training.

No gate can: PyTorch gets the same wrong pixels as the file does.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode

from toolkit_export.networks.network import Channels

_USUAL: dict[str, tuple[Channels, Channels]] = {
    "--mean 0.485,0.456,0.406 --std 0.229,0.224,0.225": (
        (0.485, 0.456, 0.406),
        (0.229, 0.224, 0.225),
    ),
    "--mean 0.5 --std 0.5": ((0.5,) * 3, (0.5,) * 3),
    "--mean 0 --std 1": ((0.0,) * 3, (1.0,) * 3),
    "--mean 0 --std 1/255": ((0.0,) * 3, (1 / 255,) * 3),
    "--mean 0.485,0.458,0.408 --std 1/255": ((0.485, 0.458, 0.408), (1 / 255,) * 3),
}
# Photos of another subject than the training set's have some misfit under any normalisation.
_CONTRADICTS = 0.6  # more misfit than the best of the usual ones has
_FITS = 1.5  # the most misfit that the best may have; statistics beyond it tell nothing


def better_fit(
    taking: Callable[[Channels, Channels], nn.Module],
    given: tuple[Channels, Channels],
    cases: Sequence[Tensor],
) -> str | None:
    """The options that the statistics call for, if they contradict the given mean and std."""
    own = _misfit(taking(*given), cases)
    if own is None or own < _CONTRADICTS:
        return None
    misfits = {name: _misfit(taking(*usual), cases) or 0 for name, usual in _USUAL.items()}
    best = min(misfits, key=misfits.__getitem__)
    return best if misfits[best] < min(own - _CONTRADICTS, _FITS) else None


def _misfit(network: nn.Module, cases: Sequence[Tensor]) -> float | None:
    """How far the channels' means are off, in standard deviations, plus their log spreads.

    None without a trained batch norm.
    """
    first = _FirstNorm()
    for case in zip(*(x.split(1) for x in cases), strict=True):
        with suppress(_SeenError), torch.no_grad(), first:
            network(*case)
        if not first.moments:
            return None
    mean, square = torch.stack(first.moments).mean(0)
    variance = square - mean**2
    alive = (first.variance > 1e-3 * first.variance.median()) & (variance > 0)
    offset = (mean - first.mean)[alive] / (variance * first.variance)[alive] ** 0.25
    ratio = (variance / first.variance)[alive].log() / 2
    return float(offset.abs().mean() + ratio.median().abs()) if alive.any() else None


class _SeenError(Exception):
    """Ends a run, since nothing after the first batch norm is needed."""


class _FirstNorm(TorchDispatchMode):
    """Sees the operation, and so also that of a `torch.export` file, which has no such module."""

    mean: Tensor
    variance: Tensor

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.moments: list[Tensor] = []  # of each case: its channels' means, and mean squares

    def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        named = dict(zip((each.name for each in func._schema.arguments), args, strict=False))
        if "batch_norm" not in func.__name__ or named.get("running_var") is None:
            return func(*args, **kwargs or {})
        self.mean, self.variance = named["running_mean"].double(), named["running_var"].double()
        if self.mean.any() or (self.variance != 1).any():
            values = named["input"].transpose(0, 1).flatten(1).double()
            self.moments.append(torch.stack([values.mean(1), values.square().mean(1)]))
        raise _SeenError
