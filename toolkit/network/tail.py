"""From the head's mean, σ and angles to the contract's outputs, in operations that phones accept.

A 3x3 matrix travels as a row of nine values, row by row. Nothing here branches, slices or divides.
docs/architecture.md gives the plain formula of each output.
"""

import math
from itertools import product

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from toolkit.domain.contract import (
    BAR_STEPS,
    DET_CEILING,
    SHADE_SCORE_FLOOR,
    SIGMA_FLOOR,
)
from toolkit.domain.threshold import Offsets
from toolkit.network.bar import Bar
from toolkit.network.colour import LabToSrgb
from toolkit.network.fixed_linear import FixedLinear, pick, sum_runs

_BY_COLUMN = [0, 1, 2] * 3  # spreads three values over a matrix, one to each column


class Tail(nn.Module):
    """Calibration, equations 5 and 6, the colour bar and the shades' scores."""

    def __init__(
        self,
        beta: float,
        threshold: float,
        shades: ArrayLike | None = None,
        offsets: Offsets = (),
        bar_length: float | None = None,
    ) -> None:
        super().__init__()
        self.sigma_scale = math.sqrt(beta)
        self.threshold = threshold
        self.offset = Offset(offsets) if offsets else None
        self.rotation = Rotation()
        self.covariance = Covariance()
        self.twice_the_sum = FixedLinear([2, 2, 2])
        self.axis = Axis()
        self.bar = Bar(bar_length)
        self.to_srgb = LabToSrgb()
        self.middle = pick(3 * (BAR_STEPS // 2) + np.arange(3), 3 * BAR_STEPS)
        self.shade_score = None if shades is None else ShadeScore(shades)

    def forward(self, lab: Tensor, raw_sigma: Tensor, angles: Tensor) -> dict[str, Tensor]:
        sigma = (self.sigma_scale * raw_sigma).clamp(min=SIGMA_FLOOR)  # max(√β σ, floor)
        log_sigma = torch.log(sigma)
        rotation = self.rotation(angles)

        log_det = self.twice_the_sum(log_sigma)  # log(σ₁² σ₂² σ₃²)
        # min(exp(log_det), ceiling), capped before the exp too, which would overflow.
        det = torch.exp(log_det.clamp(max=math.log(1.05 * DET_CEILING))).clamp(max=DET_CEILING)
        excess = log_det if self.offset is None else log_det - self.offset(lab)
        axis = self.axis(sigma, rotation)
        bar_lab = self.bar(lab, axis, sigma)
        bar_srgb = self.to_srgb(bar_lab.reshape(-1, 3))

        outputs = {
            "lab": lab,
            "srgb": self.middle(bar_srgb.reshape(-1, 3 * BAR_STEPS)),
            "covariance": self.covariance(sigma, rotation).reshape(-1, 3, 3),
            "log_det": log_det,
            "det": det,
            "axis": axis,
            "bar_lab": bar_lab.reshape(-1, BAR_STEPS, 3),
            "bar_srgb": bar_srgb.reshape(-1, BAR_STEPS, 3),
            "uncertain": is_negative(self.threshold - excess),  # log_det > threshold + offset
        }
        if self.shade_score is not None:
            outputs["shade_score"] = self.shade_score(lab, log_sigma, rotation)
        return outputs


def is_negative(z: Tensor) -> Tensor:
    """z < 0, as exactly 1 or 0. A steep ramp would give fractions close to a tie."""
    return torch.floor(z).clamp(-1.0, 0.0).abs()


class Offset(nn.Module):
    """np.interp(L*, knots, heights), as a sum of ramps that each span one segment.

    Ask for `copies` to match a wider row: LiteRT's GPU accelerator miscomputes one value's spread.
    """

    def __init__(self, offsets: Offsets, copies: int = 1) -> None:
        super().__init__()
        knots, heights = np.transpose(offsets)
        self.past_ends = FixedLinear([[1, 0, 0]] * (len(knots) - 1), -knots[1:])
        self.in_widths = FixedLinear(np.diag(1 / np.diff(knots)))
        self.add_up = FixedLinear([np.diff(heights)] * copies, heights[-1])

    def forward(self, lab: Tensor) -> Tensor:
        # Subtracting before scaling is exact in half precision.
        return self.add_up(self.in_widths(self.past_ends(lab)).clamp(-1.0, 0.0))


class Rotation(nn.Module):
    """U = R₁(θ₁) R₂(θ₂) R₃(θ₃), written out. c and s are an angle's cosine and sine."""

    ENTRIES = (
        *("+c2c3", "-c2s3", "+s2"),
        *("+c1s3 +s1s2c3", "+c1c3 -s1s2s3", "-s1c2"),
        *("+s1s3 -c1s2c3", "+s1c3 +c1s2s3", "+c1c2"),
    )

    def __init__(self) -> None:
        super().__init__()
        terms = [term for entry in self.ENTRIES for term in entry.split()]
        self.first, self.second, self.third = (self._factors(terms, angle) for angle in "123")
        self.add_up = FixedLinear(
            [[int(f"{t[0]}1") * (t in entry.split()) for t in terms] for entry in self.ENTRIES]
        )

    @staticmethod
    def _factors(terms: list[str], angle: str) -> FixedLinear:
        """Each term's factor for one angle: its cosine, its sine, or 1."""
        names = [function + number for function, number in product("cs", "123")]
        chosen = np.array([[n[1] == angle and n in term for n in names] for term in terms])
        return FixedLinear(chosen, ~chosen.any(axis=1))

    def forward(self, angles: Tensor) -> Tensor:
        cos_sin = torch.cat([torch.cos(angles), torch.sin(angles)], dim=1)
        terms = self.first(cos_sin) * self.second(cos_sin) * self.third(cos_sin)
        return self.add_up(terms)


class Covariance(nn.Module):
    """Σ = A Aᵀ with A = U diag(σ), so Σᵢⱼ is the sum over k of Aᵢₖ Aⱼₖ."""

    def __init__(self) -> None:
        super().__init__()
        indices = list(product(range(3), repeat=3))
        self.by_column = pick(_BY_COLUMN, 3)
        self.ik = pick((3 * i + k for i, _, k in indices), 9)
        self.jk = pick((3 * j + k for _, j, k in indices), 9)
        self.sum_over_k = sum_runs(9, 3)

    def forward(self, sigma: Tensor, rotation: Tensor) -> Tensor:
        scaled = rotation * self.by_column(sigma)
        return self.sum_over_k(self.ik(scaled) * self.jk(scaled))


class Axis(nn.Module):
    """v̂: the column of U with the largest σ (the first, in a tie), its L* part not negative."""

    def __init__(self) -> None:
        super().__init__()
        self.differences = FixedLinear([[1, -1, 0], [1, 0, -1], [0, 1, -1]])
        # From (σ₁ < σ₂, σ₁ < σ₃, σ₂ < σ₃): whether column k beats its first rival, and its second.
        first = np.array([[-1, 0, 0], [1, 0, 0], [0, 1, 0]])[_BY_COLUMN]
        second = np.array([[0, -1, 0], [0, 0, -1], [0, 0, 1]])[_BY_COLUMN]
        self.beats_first = FixedLinear(first, first.sum(axis=1) < 0)
        self.beats_second = FixedLinear(second, second.sum(axis=1) < 0)
        self.sum_rows = sum_runs(3, 3)
        self.lightness = pick([0], 3)
        self.to_sign = FixedLinear([[-2]] * 3, 1)

    def forward(self, sigma: Tensor, rotation: Tensor) -> Tensor:
        smaller = is_negative(self.differences(sigma))
        largest = self.beats_first(smaller) * self.beats_second(smaller)
        column = self.sum_rows(rotation * largest)  # U[:, argmax σ]
        # -column if column[0] < 0 else column
        return column * self.to_sign(is_negative(self.lightness(column)))


class ShadeScore(nn.Module):
    """log N(shade; lab, Σ) = -|Wᵀ(shade - lab)|² / 2 - log|Σ| / 2 - 3 log(2π) / 2, W = U / σ."""

    SHRINK = 16.0  # distances are divided by this before squaring, so that half precision holds

    def __init__(self, shades: ArrayLike) -> None:
        super().__init__()
        colours = np.asarray(shades, dtype=np.float64)
        centre = colours.mean(axis=0)  # measuring from here keeps the subtraction below small
        self.by_column = FixedLinear(-np.eye(3)[_BY_COLUMN])
        self.centred_by_row = FixedLinear(np.eye(3).repeat(3, axis=0), -centre.repeat(3))
        # One map per eigenvector, from (W, W * lab) to all shades: size is linear in their number.
        weights = np.c_[colours - centre, -np.ones_like(colours)] / (self.SHRINK * math.sqrt(2))
        self.along = nn.ModuleList(FixedLinear(np.kron(weights, k)) for k in np.eye(3))
        self.peak = FixedLinear(-np.ones_like(colours), -1.5 * math.log(2 * math.pi))

    def forward(self, lab: Tensor, log_sigma: Tensor, rotation: Tensor) -> Tensor:
        whitening = rotation * torch.exp(self.by_column(log_sigma))
        terms = torch.cat([whitening, whitening * self.centred_by_row(lab)], dim=1)
        first, second, third = (along(terms) for along in self.along)
        distance = first * first + second * second + third * third
        distance = distance.clamp(max=-1.01 * SHADE_SCORE_FLOOR / self.SHRINK**2)
        score: Tensor = self.peak(log_sigma) - self.SHRINK**2 * distance
        return score.clamp(min=SHADE_SCORE_FLOOR)
