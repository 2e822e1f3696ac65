"""Chooses each channel's scale and each tensor's range.

A tensor has one grid of 256 levels, so a faint channel beside a strong one gets only a few.
Amplifying it lowers the noise of rounding, and leaves less room for a picture unlike those seen.
Gradient descent weighs the two, on a model of both that needs no run of the network. So a tensor
that does much harm is filled tightly, and one that does little gets more room than it had.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.fx import Node

from toolkit_export.graph.tuned import Range
from toolkit_export.quantize.tuning.folding import Folded
from toolkit_export.quantize.tuning.groups import CEILING, Group, Groups, is_capped

_STEPS, _RATE = 300, 0.1
_ROOM = 1.0  # the cost of filling a tensor's whole range, where doubling its harm costs log 2
_DRIFT = 0.02  # the cost of a scale's squared logarithm, which keeps idle channels as they are
_OVERFLOW = 20.0  # the cost of each channel's squared excess over the range
_SLIGHT = 4.0  # a harm matters less and less below this many times the median one


@dataclass(frozen=True)
class Channels:
    """What is known of each channel of a tensor."""

    reach: Tensor  # (2, channels): how far it may go below zero, and above
    sensitivity: Tensor  # the outputs' squared relative error for noise of variance 1 in it


def equalize(folded: Folded, tensors: Mapping[Node, Channels]) -> dict[Node, Range]:
    """Rescales `folded`'s layers, and gives the range of each of those tensors."""
    groups = Groups(folded)
    tensors = {node: each for node, each in tensors.items() if not groups.is_absorbed(node)}
    costs = _Costs(folded, groups, tensors)
    free = {
        group: torch.zeros(group.nodes[0].meta["val"].shape[1], requires_grad=True)
        for group in groups.all
        if not (group.fixed or group.product)
    }
    capped = [free[group] for group in free if any(map(is_capped, group.nodes))]
    with torch.enable_grad():
        reach = costs.needed(groups.log_scales(free)).detach().clamp(min=1e-6).log()
        optimizer = torch.optim.Adam([reach.requires_grad_(), *free.values()], _RATE, foreach=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS)
        for _ in range(_STEPS):
            optimizer.zero_grad()
            drift = sum(each.square().mean() for each in free.values())
            (costs(groups.log_scales(free), reach.exp()) + _DRIFT * drift).backward()
            optimizer.step()
            schedule.step()
            for each in capped:
                each.data.clamp_(max=0)
    for node, channels in tensors.items():  # so that a ReLU6 cuts off nothing that was seen
        if is_capped(node) and (group := groups.of[node]) in free:
            least = (channels.reach[1] / CEILING).clamp(max=1)
            free[group] = free[group].maximum(least.log())
    logs = groups.log_scales(free)
    below, above = costs.ends(reach.exp().maximum(costs.needed(logs))).tolist()
    groups.divide({group: each.exp() for group, each in logs.items()})
    return {node: (-low, high) for node, low, high in zip(tensors, below, above, strict=True)}


class _Costs:
    """All tensors' channels lie side by side on one axis. A reach is (2, tensors), as extremes."""

    def __init__(self, folded: Folded, groups: Groups, tensors: Mapping[Node, Channels]) -> None:
        self._groups = [groups.of[node] for node in tensors]
        self._sizes = torch.tensor([len(each.sensitivity) for each in tensors.values()])
        self._tensor = torch.repeat_interleave(self._sizes)
        self._capped = torch.tensor([is_capped(node) for node in tensors])
        floors = torch.tensor([-folded.idle_below.get(node, -torch.inf) for node in tensors])
        limits = torch.stack([floors, torch.where(self._capped, CEILING, torch.inf)])
        limits = limits[:, self._tensor]
        self._extremes = torch.cat([each.reach for each in tensors.values()], 1).minimum(limits)
        self._harmless = (self._extremes / limits) ** 4  # no value that matters lies past a limit
        self._used = self._largest(self._extremes) > 0
        self._sensitivity = torch.cat([each.sensitivity for each in tensors.values()])
        unscaled = torch.ones(len(self._tensor))
        harms = self._harms(unscaled, self.ends(self._largest(self._extremes)))
        self._slight = _SLIGHT * harms.median() + 1e-12

    def __call__(self, log_scales: Mapping[Group, Tensor], reach: Tensor) -> Tensor:
        scales, ends = self._scales(log_scales), self.ends(reach)
        filled = self._extremes / (scales * ends.clamp(min=1e-6)[:, self._tensor])
        crowding = (filled**4 - self._harmless).relu() / self._sizes[self._tensor]
        overflow = (filled - 1).relu().square()
        harms = (self._harms(scales, ends) + self._slight).log()
        return harms.sum() + _ROOM * crowding.sum() + _OVERFLOW * overflow.sum()

    def ends(self, reach: Tensor) -> Tensor:
        return torch.stack([reach[0], reach[1].where(~self._capped, CEILING)]) * self._used

    def needed(self, log_scales: Mapping[Group, Tensor]) -> Tensor:
        return self._largest(self._extremes / self._scales(log_scales))

    def _scales(self, log_scales: Mapping[Group, Tensor]) -> Tensor:
        pairs = zip(self._groups, self._sizes.tolist(), strict=True)
        return torch.cat([log_scales[group].expand(size) for group, size in pairs]).exp()

    def _largest(self, values: Tensor) -> Tensor:
        start = torch.zeros(2, len(self._sizes))
        return start.scatter_reduce(1, self._tensor.expand(2, -1), values, "amax")

    def _harms(self, scales: Tensor, ends: Tensor) -> Tensor:
        weights = self._sensitivity * scales.square()
        totals = torch.zeros(len(self._sizes)).index_add(0, self._tensor, weights)
        return totals * (ends.sum(0) / 255).square() / 12
