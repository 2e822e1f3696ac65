"""Every export starts from float32, whatever type the weights were trained in."""

import copy

import torch
from torch import nn


def in_float32(module: nn.Module) -> nn.Module:
    """The module itself if its weights are float32 already, or else a copy whose weights are."""
    tensors = (*module.parameters(), *module.buffers())
    if all(tensor.dtype == torch.float32 for tensor in tensors if tensor.is_floating_point()):
        return module
    return copy.deepcopy(module).float()
