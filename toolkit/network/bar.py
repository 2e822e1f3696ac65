"""`toolkit.domain.bar` in operations that phones accept."""

import numpy as np
import torch
from torch import Tensor, nn

from toolkit.domain import bar
from toolkit.domain.contract import BAR_LENGTH, BAR_SIGMAS, BAR_STEPS
from toolkit.network.fixed_linear import FixedLinear

_ORIGIN = np.array([50.0, 12.0, 16.0])  # colours measured from here round less in half precision


class Bar(nn.Module):
    """The mean, the axis and Σ's three σ, to the bar's colours in one row."""

    def __init__(self, length: float | None = None) -> None:
        super().__init__()
        positions = np.linspace(-1, 1, BAR_STEPS)
        shares = [np.ones(BAR_STEPS), positions * (length or BAR_LENGTH) / 2]
        self.further = Further() if length is None else None
        if length is None:
            shares += [np.maximum(-positions, 0), np.maximum(positions, 0)]
        self.steps = FixedLinear(np.kron(np.transpose(shares), np.eye(3)))

    def forward(self, lab: Tensor, axis: Tensor, sigma: Tensor) -> Tensor:
        further = [] if self.further is None else [self.further(lab, axis, sigma)]
        return self.steps(torch.cat([lab, axis, *further], dim=1))


class Further(nn.Module):
    """How far the darker and the lighter end lie beyond the paper's.

    Four colours travel side by side: the two ends that σ asks for, then the paper's two.
    """

    def __init__(self) -> None:
        super().__init__()
        # max(x, y) = y + relu(x - y), twice. σ is positive, so it passes through relu.
        self.first_pair = FixedLinear([[1, -1, 0], [0, 1, 0], [0, 0, 1]])
        self.second_pair = FixedLinear([[1, 1, -1], [0, 0, 1]])
        self.largest = FixedLinear(np.outer(np.repeat([1, 1, 0, 0], 3), [1, 1]))
        slope = (bar.DEEP_SIGMAS - BAR_SIGMAS) / (bar.DEEP_BELOW - bar.DEEP_FROM)
        slopes = np.repeat([slope, 0, 0, 0], 3)
        self.sigmas = FixedLinear(np.outer(slopes, [1, 0, 0]), BAR_SIGMAS - slopes * bar.DEEP_FROM)
        self.directions = FixedLinear(np.kron([[-1], [1], [-1], [1]], np.eye(3)))
        self.starts = FixedLinear(np.tile(np.eye(3), (4, 1)), -np.tile(_ORIGIN, 4))
        self.within_skin = WithinSkin()
        self.differences = FixedLinear(np.kron([[1, 0, -1, 0], [0, 1, 0, -1]], np.eye(3)))

    def forward(self, lab: Tensor, axis: Tensor, sigma: Tensor) -> Tensor:
        largest = self.largest(self.second_pair(self.first_pair(sigma).relu()).relu())
        sigmas = self.sigmas(lab).clamp(BAR_SIGMAS, bar.DEEP_SIGMAS)
        reach = (sigmas * largest).clamp(min=BAR_LENGTH / 2)
        ends = self.starts(lab) + reach * self.directions(axis)
        return self.differences(self.within_skin(ends.reshape(-1, 3)).reshape(-1, 12))


class WithinSkin(nn.Module):
    """Holds colours, measured from `_ORIGIN`, to their limits. Each limit is a sum of hinges."""

    def __init__(self) -> None:
        super().__init__()
        knots = np.array(bar.SKIN_L)
        self.below_knots = FixedLinear([[-1, 0, 0]] * len(knots), knots - _ORIGIN[0])
        self.least = self._limits(knots[0], bar.SKIN_LEAST_A, bar.SKIN_LEAST_B)
        self.most = self._limits(knots[-1], bar.SKIN_MOST_A, bar.SKIN_MOST_B)

    @staticmethod
    def _limits(lightness: float, a: tuple[float, ...], b: tuple[float, ...]) -> FixedLinear:
        heights = np.array([np.full(len(a), lightness), a, b])
        bends = np.diff(np.diff(heights) / np.diff(bar.SKIN_L), prepend=0, append=0)
        return FixedLinear(bends, heights[:, -1] - _ORIGIN)

    def forward(self, lab: Tensor) -> Tensor:
        hinges = self.below_knots(lab).relu()
        return torch.minimum(torch.maximum(lab, self.least(hinges)), self.most(hinges))
