"""The graph that corrects an answer by a known surface, in operations that phones accept.

The skin's colour in the photo, divided by the surface's, is a measurement of the skin that owes
nothing to exposure or white balance. It is weighed against the skin model's Gaussian.
docs/reference.md describes its tensors, and benchmarks/unseen_cameras.py tests the constants.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from toolkit.domain.reference_contract import PATCH_SIDE, PATCH_SQUARES
from toolkit.network.colour import LabToSrgb, LinearToLab
from toolkit.network.fixed_linear import FixedLinear, pick

# The cells of the aligned face, and how likely each is to show plain skin, in ninths.
_ROWS, _COLUMNS, _CELL = slice(28, 82), slice(37, 91), 6
_SKIN = (
    "001333100",
    "001333100",
    "000020000",
    "000010000",
    "000010000",
    "000010000",
    "344111443",
    "664000466",
    "442000244",
)
_SKIN_REACH, _PATCH_REACH = 0.16, 0.08  # in log levels: what is this far off counts a quarter

CLIPPED_LEVEL = 250
DARK_LEVEL = 40
_MOST_UNEVEN = 0.05  # the mean distance of the patch's pixels from its colour, in log levels
_SKIN_MIDDLE, _SKIN_RADII = (50, 12, 16), (41, 26, 32)  # an ellipsoid far around all skin

# Shoulders and local tone mapping bring skin and surface closer than they are, in log light.
_EXPANSION, _SHIFT = 1.05, 0.05

# The measurement errs independently in lightness, in skin's chroma and across it, which is hue.
_DIRECTIONS = ((1, 0, 0), (0, 0.6, 0.8), (0, 0.8, -0.6))
# Each direction's σ: always; for each unit of log contrast between skin and surface, since tone
# curves differ; and where the surface is not lit as the face is.
_ERRORS = ((3.7, 1.4, 10.0), (12.0, 10.0, 18.0), (3.8, 0.7, 10.0))
_OTHER_LIGHT_SHARE = 0.15
# The prior's σ grows by these first. It has read the same pixels, and a sheet sways the exposure.
_WIDENING = (1.25, 1.1, 1.1)


class SkinReference(nn.Module):
    """The inputs of `REFERENCE_CONTRACT` to its outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.skin = Typical([[int(digit) for digit in row] for row in _SKIN], _SKIN_REACH)
        self.surface = Typical(np.ones((PATCH_SQUARES * PATCH_SIDE, PATCH_SIDE)), _PATCH_REACH)
        self.colour = LabToSrgb()
        self.to_lab = LinearToLab()
        self.mean = FixedLinear([1 / 3] * 3)
        self.from_skin = FixedLinear(
            np.diag(np.reciprocal(_SKIN_RADII, dtype=float)), -np.divide(_SKIN_MIDDLE, _SKIN_RADII)
        )
        self.total = FixedLinear([1] * 3)
        self.channels = nn.ModuleList(pick([channel], 3) for channel in range(3))
        self.widen = FixedLinear(np.diag(np.outer(_WIDENING, _WIDENING).ravel()))
        self.updates = nn.ModuleList(map(Update, _DIRECTIONS, _ERRORS))

    def forward(
        self, image: Tensor, patch: Tensor, lab: Tensor, covariance: Tensor, reference_lab: Tensor
    ) -> dict[str, Tensor]:
        cells = _pooled(_lifted(image[:, _ROWS, _COLUMNS]), _CELL, _CELL)
        (skin, _), (surface, unevenness) = self.skin(cells), self.surface(_lifted(patch))

        contrast = 2.4 * _log(skin * _inverse(surface))
        ratio = torch.exp((_EXPANSION * contrast + _SHIFT).clamp(max=3.0))
        measured = self.to_lab((self.colour.linear(reference_lab) * ratio).clamp(min=1e-3))

        covariance, gap = self.widen(covariance.flatten(1)), self.mean(contrast)
        for update in self.updates:
            lab, covariance = update(lab, covariance, measured, gap * gap)

        red, green, blue = (channel(surface) for channel in self.channels)
        strange = self.from_skin(measured)
        return {
            "lab": lab,
            "covariance": covariance.reshape(-1, 3, 3),
            "clipped": red.maximum(green).maximum(blue) / _lift(CLIPPED_LEVEL / 255),
            "too_dark": _lift(DARK_LEVEL / 255) * _inverse(self.mean(surface)),
            "uneven": self.mean(unevenness) / _MOST_UNEVEN,
            "mismatched": self.total(strange * strange).clamp(max=2.0),
        }


def _lift(encoded: float) -> float:
    """The value whose 2.4th power is the light. Only sRGB's darkest ten levels depart from that."""
    return (encoded + 0.055) / 1.055


def _lifted(pixels: Tensor) -> Tensor:
    return (pixels * (1 / (255 * 1.055)) + _lift(0)).permute(0, 3, 1, 2)


def _pooled(maps: Tensor, height: int, width: int) -> Tensor:
    """The means of blocks, by short sums, since a GPU adds up in half precision."""
    while height * width > 1:
        down, across = (next(n for n in (4, 3, 2, 1) if side % n == 0) for side in (height, width))
        maps = functional.avg_pool2d(maps, (down, across))
        height, width = height // down, width // across
    return maps


def _log(x: Tensor) -> Tensor:
    """Bounded, because a GPU pads the channels with zeros and must not pass on an infinity."""
    return torch.log(x).clamp(min=-5.0)


def _inverse(x: Tensor) -> Tensor:
    return torch.exp(-_log(x))


class Typical(nn.Module):
    """The colour that most of a map (N, 3, H, W) has, and the mean distance from it in log levels.

    It is a weighted mean, taken again with less weight on what lies far from it: hair, a frame of
    glasses or shine on a face, and a finger or a speck on a sheet.
    """

    ROUNDS = 3
    weights: Tensor
    add_channels: Tensor

    def __init__(self, weights: ArrayLike, reach: float) -> None:
        super().__init__()
        shares = torch.tensor(np.divide(weights, np.asarray(weights).mean()), dtype=torch.float32)
        self.register_buffer("weights", shares.repeat(1, 3, 1, 1), persistent=False)
        scale = torch.full((3, 3, 1, 1), 1 / (3 * reach**2))
        self.register_buffer("add_channels", scale, persistent=False)

    def forward(self, values: Tensor) -> tuple[Tensor, Tensor]:
        def mean(maps: Tensor) -> Tensor:
            return _pooled(maps, *self.weights.shape[2:])

        logs = _log(values)
        middle = mean(self.weights * logs)
        for _ in range(self.ROUNDS):
            offsets = logs - middle
            nearness = _inverse(1 + functional.conv2d(offsets * offsets, self.add_channels))
            weights = self.weights * nearness * nearness
            middle = middle + mean(weights * offsets) * _inverse(mean(weights))
        return torch.exp(middle).flatten(1), mean(offsets.abs()).flatten(1)


class Update(nn.Module):
    """A Kalman update by one direction of the measurement, so that no matrix is inverted.

    Its error is one of two Gaussians. The result has the mean and the covariance of both outcomes
    together, so a measurement that contradicts the prior can widen Σ.
    """

    def __init__(self, direction: Sequence[float], errors: Sequence[float]) -> None:
        super().__init__()
        always, growing, other_light = np.square(errors)
        self.along = FixedLinear([direction] * 2)
        self.times_direction = FixedLinear(np.kron(np.eye(3), direction))
        self.noise = FixedLinear([[growing]] * 2, [always, always + other_light])
        odds = math.log(1 / _OTHER_LIGHT_SHARE - 1)
        self.odds = FixedLinear([[-0.5, 0.5], [0.5, -0.5]], [odds, -odds])
        self.both = FixedLinear([[1, 1]] * 2)
        self.for_lab, self.for_matrix = FixedLinear([[1, 1]] * 3), FixedLinear([[1, 1]] * 9)
        self.by_row, self.by_column = pick(np.arange(9) // 3, 3), pick(np.arange(9) % 3, 3)

    def forward(
        self, lab: Tensor, covariance: Tensor, measured: Tensor, squared_gap: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Rows of two values hold one for each Gaussian."""
        column = self.times_direction(covariance)
        log_variance = _log(self.along(column) + self.noise(squared_gap))
        precision, surprise = torch.exp(-log_variance), self.along(measured - lab)
        pull = surprise * precision
        chance = torch.sigmoid(self.odds(log_variance + surprise * pull).clamp(-10.0, 10.0))
        apart = pull - self.both(chance * pull)
        shrink = self.for_matrix(chance * (precision - apart * apart))
        return (
            lab + column * self.for_lab(chance * pull),
            covariance - shrink * self.by_row(column) * self.by_column(column),
        )
