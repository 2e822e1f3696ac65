"""Quantization-aware tuning: a trunk that loses almost nothing when it is exported in int8."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from toolkit.network.trunks import Trunk

# Exporters choose the activations' grid later, from pictures, so tuning cannot learn that grid.
# It learns to bear a coarser one instead.
ACTIVATION_LEVELS = 63


def _round(values: Tensor, step: Tensor) -> Tensor:
    """Round to multiples of `step`, passing the gradient straight through."""
    step = step.clamp_min(torch.finfo(step.dtype).tiny)
    return values + (torch.round(values / step) * step - values).detach()


def _on_int8_grid(weight: Tensor) -> Tensor:
    """The converters' grid: symmetric, one scale for each output channel.

    Folding a batch norm only rescales a channel, so weights on this grid stay on it.
    """
    return _round(weight, weight.detach().abs().amax((1, 2, 3), keepdim=True) / 127)


def _convolve_rounded(layer: nn.Conv2d, maps: Tensor) -> Tensor:
    weight = _on_int8_grid(layer.weight)
    return functional.conv2d(
        maps, weight, layer.bias, layer.stride, layer.padding, layer.dilation, layer.groups
    )


def _round_activations(_layer: nn.Module, _inputs: object, output: Tensor) -> Tensor:
    return _round(output, output.detach().max() / ACTIVATION_LEVELS)


@contextmanager
def int8_arithmetic(trunk: Trunk) -> Iterator[None]:
    """Within the block, the convolutions round their weights and activations.

    The stored weights stay unrounded, so finish with `round_weights`.
    """
    with ExitStack() as undo:
        for layer in list(trunk.convolutions.modules()):
            if isinstance(layer, nn.Conv2d):
                # A parametrization would stop DistributedDataParallel from seeing the gradients.
                vars(layer)["forward"] = partial(_convolve_rounded, layer)
                undo.callback(delattr, layer, "forward")
            elif isinstance(layer, nn.ReLU | nn.ReLU6):
                undo.enter_context(layer.register_forward_hook(_round_activations))
        yield


@torch.no_grad()
def round_weights(trunk: Trunk) -> None:
    """Move the convolutions' weights onto int8's grid, so that quantizing them changes nothing."""
    for layer in trunk.convolutions.modules():
        if isinstance(layer, nn.Conv2d):
            layer.weight.copy_(_on_int8_grid(layer.weight))
