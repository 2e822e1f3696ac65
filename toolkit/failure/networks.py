"""The networks that learn a confidence."""

from torch import nn


def confidence_head(width: int, hidden: int = 400, layers: int = 4) -> nn.Sequential:
    """Features (N, width) to a confidence (N, 1) between 0 and 1."""
    modules: list[nn.Module] = []
    for inputs in [width] + [hidden] * (layers - 1):
        modules += [nn.Linear(inputs, hidden), nn.ReLU()]
    return nn.Sequential(*modules, nn.Linear(hidden, 1), nn.Sigmoid())


def pixel_confidence_head(channels: int, hidden: int = 64, layers: int = 3) -> nn.Sequential:
    """Feature maps (N, channels, H, W) to confidences (N, 1, H, W) between 0 and 1."""
    modules: list[nn.Module] = []
    for inputs in [channels] + [hidden] * (layers - 1):
        modules += [nn.Conv2d(inputs, hidden, 3, padding=1), nn.ReLU()]
    return nn.Sequential(*modules, nn.Conv2d(hidden, 1, 1), nn.Sigmoid())
