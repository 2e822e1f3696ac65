"""The graph that gives retake advice and the colour refusal, in operations that phones accept.

Each measure is scaled so that its rule applies above 1. Then "and" is a minimum, "or" a maximum,
and "not" is 2 less the measure.
"""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from toolkit.network.fixed_linear import FixedLinear

# Brows to lips and cheek to cheek, in the aligned crop; the background does not count.
_FACE = slice(44, 96), slice(40, 88)
# Darkness is judged by the brightest parts of the face (eye whites, shine), never by its mean,
# which would take dark skin for a bad photo.
_LIT_LEVEL = 56
_CLIPPED_LEVEL = 254
_VISIBLE_LEVEL = 24  # below it even a colour photo is grey
_COLOURED_SPREAD = 4  # between a pixel's largest and smallest channel
_SHARES = 0.02, 0.2, 0.02, 0.02  # of the face's pixels, from which it counts as each of those four

# In a sepia or otherwise toned photo, brightness alone decides the colour. In a colour photo lips,
# eyes and hair differ from skin of the same brightness, even in warm light.
_HEAD = slice(40, 104), slice(32, 96)
_CELL, _CELLS = 4, 16  # pixels across a square that averages out noise, and squares across the head
# Brightness, pinkness and yellowness. The last counts less, since compression spoils it more.
_OPPONENTS = (0.299, 0.587, 0.114), (0.55, -0.9, 0.35), (0.15, 0, -0.15)
_LEAST_OWN_COLOUR = 0.0077  # as a share of the brightness, since dim colours are weak,
_NOISE = 25.0  # to which this many levels are added
_LEAST_CONTRAST = 6.0  # levels from the mean brightness; with less there is too little to tell by


class PhotoQuality(nn.Module):
    """An aligned face (N, 128, 128, 3), values 0-255, to the outputs of `QUALITY_CONTRACT`."""

    def __init__(self) -> None:
        super().__init__()
        self.shares, self.own_colour = Shares(), OwnColour()
        self.negated = FixedLinear([-1], 2)

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        lit, clipped, visible, coloured = self.shares(image[:, *_FACE].permute(0, 3, 1, 2))
        own_colour, contrast = self.own_colour(image[:, *_HEAD].permute(0, 3, 1, 2))
        grey = visible.minimum(self.negated(coloured))
        toned = lit.minimum(contrast).minimum(self.negated(own_colour))
        dark, no_colour = self.negated(lit), grey.maximum(toned)
        flaws = {"too_dark": dark, "clipped": clipped, "no_colour": no_colour}
        return {name: measure.clamp(0.0, 2.0) for name, measure in flaws.items()}


class Shares(nn.Module):
    """How much of the face is lit, clipped, visible and coloured, in units of `_SHARES`."""

    def __init__(self) -> None:
        super().__init__()
        rgb = np.eye(3)
        differences = [rgb[one] - rgb[other] for one, other in np.argwhere(1 - rgb)]
        least = np.array([_LIT_LEVEL, _CLIPPED_LEVEL, _VISIBLE_LEVEL, _COLOURED_SPREAD])
        kinds = np.repeat(range(4), (3, 3, 3, 6))
        # Levels are whole numbers, so each test gives exactly 0 or 6, in half precision too.
        self.tests = _mixing(6 * np.vstack([rgb, rgb, rgb, differences]), 6 - 6 * least[kinds])
        self.any_test = _mixing(np.eye(4)[kinds].T)
        self.each = nn.ModuleList(map(FixedLinear, np.eye(4) / np.c_[[*_SHARES]] / 6))

    def forward(self, face: Tensor) -> list[Tensor]:
        passed = functional.relu6(self.any_test(functional.relu6(self.tests(face))))
        for block in (4, 4), (1, 12), (13, 1):  # short sums, since a GPU adds up in half precision
            passed = functional.avg_pool2d(passed, block)
        return [one(passed.flatten(1)) for one in self.each]


class OwnColour(nn.Module):
    """The colour that no curve of brightness explains, and the contrast, in units of their limits.

    The curve is a cubic, fitted by Gram-Schmidt. A row holds one value for each cell of the head.
    """

    def __init__(self) -> None:
        super().__init__()
        self.opponents = _mixing(_OPPONENTS, cell=_CELL)
        self.mean, self.mean_of_blocks = _mean(_CELLS), _mean(_CELLS - 1)
        self.with_noise = FixedLinear([1], _NOISE)

    def forward(self, head: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.opponents(head)
        brightness, *tints = (maps[:, index : index + 1].flatten(1) for index in range(3))
        level = self.mean(brightness)
        offset = brightness - level
        contrast = self.mean(offset.abs())
        # These scales keep every product within half precision's range.
        line = offset * _inverse(2 * contrast + 1)
        near = line.clamp(-3.0, 3.0)
        gain = _inverse(self.with_noise(level))
        rest = [near * near, near * near * near, *(tint * gain for tint in tints)]
        rest = [line, *(row - self.mean(row) for row in rest)]
        while len(rest) > len(tints):
            term = rest.pop(0)
            dual = term * _inverse(self.mean(term * term).clamp(min=1e-3))
            rest = [row - term * self.mean(row * dual) for row in rest]
        pink, yellow = (
            functional.avg_pool2d(row.reshape(-1, 1, _CELLS, _CELLS), 2, 1).flatten(1)
            * (1 / _LEAST_OWN_COLOUR)
            for row in rest
        )
        squares = (pink * pink + yellow * yellow).clamp(max=1000.0)
        return self.mean_of_blocks(squares).sqrt(), contrast * (1 / _LEAST_CONTRAST)


def _mixing(matrix: ArrayLike, offset: ArrayLike = 0, cell: int = 1) -> nn.Conv2d:
    """matrix @ channels + offset, for the mean of each cell of a map."""
    weights = torch.tensor(np.asarray(matrix))[..., None, None] / cell**2
    layer = nn.utils.skip_init(nn.Conv2d, weights.shape[1], len(weights), cell, cell)
    assert isinstance(layer, nn.Conv2d) and layer.bias is not None
    layer.weight.data.copy_(weights)
    layer.bias.data.copy_(torch.tensor(offset))
    return layer


def _mean(side: int) -> nn.Sequential:
    """Of a row of side x side values, by two short sums."""
    runs = np.kron(np.eye(side), np.ones(side))
    return nn.Sequential(FixedLinear(runs / side), FixedLinear([1 / side] * side))


def _inverse(x: Tensor) -> Tensor:
    """Bounded, because a GPU pads the channels with zeros and must not pass on an infinity."""
    return torch.exp(-torch.log(x).clamp(min=-8.0))
