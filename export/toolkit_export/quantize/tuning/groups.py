"""Finds the tensors whose channels can be rescaled without changing the network's answers.

A layer can divide a channel by any positive number if the layers that read it multiply it back.
ReLUs, pools and sums hand such a scale on, so the tensors that they join form one group. A product
of two tensors has the product of their scales. Any other operation fixes the scales that it meets.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from toolkit_export.graph.layer_graph import kind
from toolkit_export.quantize.tuning.folding import Folded, by_row, has_channels

CEILING = 6.0  # of a ReLU6, which stays where it is when a channel is amplified

_BY_VALUE = {"relu", "leaky_relu", "clone", "view", "unsafe_view", "reshape"}
_BY_PLANE = {"max_pool2d", "avg_pool2d", "adaptive_avg_pool2d"}
_BY_PLANE |= {"upsample_nearest2d", "upsample_bilinear2d"}


@dataclass(eq=False)
class Group:
    nodes: list[Node] = field(default_factory=list)
    product: Node | None = None  # if there is one, its factors decide the scales
    fixed: bool = False


def is_capped(node: Node) -> bool:
    return kind(node) == "relu6" or (kind(node) == "hardtanh" and node.args[1:] == (0, CEILING))


class Groups:
    def __init__(self, folded: Folded) -> None:
        self._folded, graph = folded, folded.graph
        nodes = [node for node in graph.module.graph.nodes if node in graph.live]
        self.of: dict[Node, Group] = {}
        for node in nodes:
            group = self.of[node] = Group([node])
            for other in {self.of[each]: 0 for each in graph.operands(node) if self._joins(node)}:
                group.nodes += other.nodes
                self.of |= dict.fromkeys(other.nodes, group)
        self.all = [*dict.fromkeys(self.of.values())]
        for group in self.all:
            made = [n for n in group.nodes if not (self._joins(n) or self._is_layer(n))]
            if len(made) == 1 and self._multiplies(made[0]):
                group.product = made[0]
            capped = any(map(is_capped, group.nodes))
            group.fixed = bool(made) and (capped or not group.product)
        for group in self.all:
            group.fixed |= self._follows(group, group, set())
        while newly := [each for each in self.all if not each.fixed and self._is_held(each)]:
            for group in newly:
                group.fixed = True

    def log_scales(self, free: dict[Group, Tensor]) -> dict[Group, Tensor]:
        """Every group's, from those of the groups that are neither fixed nor products."""
        known = dict(free)

        def of(factor: Any) -> Tensor:
            if not isinstance(factor, Node):
                return torch.tensor(factor).log()
            if (group := self.of[factor]) not in known:
                factors = group.product.args if group.product and not group.fixed else ()
                known[group] = sum(map(of, factors), torch.zeros(()))
            return known[group]

        return {group: of(group.nodes[0]) for group in self.all}

    def is_absorbed(self, node: Node) -> bool:
        """Whether it multiplies by a number, which becomes a part of the scales."""
        return self._hands_on(node) and not isinstance(node.args[1], Node)

    def divide(self, scales: dict[Group, Tensor]) -> None:
        """Change the layers, so that each tensor is divided by its scales."""
        for node, (kernel, bias) in self._folded.layers.items():
            if self._is_layer(node):
                taken, made = scales[self.of[node.all_input_nodes[0]]], scales[self.of[node]]
                channels = node.all_input_nodes[0].meta["val"].shape[1]
                by_part = taken.expand(channels).reshape(-1, 1, kernel.shape[1], 1)
                parts = kernel.reshape(len(by_part), -1, kernel.shape[1], kernel[0, 0].numel())
                kernel.copy_((parts * by_part).reshape(kernel.shape) / by_row(made, kernel))
                bias /= made
        for node in [*filter(self.is_absorbed, self.of)]:
            node.replace_all_uses_with(node.all_input_nodes[0])
            node.graph.erase_node(node)

    def _hands_on(self, node: Node) -> bool:
        """Whether it is a product whose factors' scales become its group's."""
        return node in self.of and node is self.of[node].product and not self.of[node].fixed

    def _is_layer(self, node: Node) -> bool:
        return node in self._folded.layers and has_channels(self._folded, node)

    def _is_by_channel(self, node: Node) -> bool:
        """Whether it is in the trunk, and reads only tensors that have its own channels."""
        graph, result = self._folded.graph, node.meta.get("val")
        if node not in graph.layer_of or not isinstance(result, Tensor) or result.ndim < 2:
            return False
        given = [each.meta["val"] for each in graph.operands(node)]
        return len(given) == len(node.all_input_nodes) and all(
            isinstance(x, Tensor) and x.shape[:2] == result.shape[:2] and x.dtype == torch.float32
            for x in given
        )

    def _joins(self, node: Node) -> bool:
        if not self._is_by_channel(node):
            return False
        name, args = kind(node), node.args
        ranks = {each.meta["val"].ndim for each in node.all_input_nodes}
        if name == "add":
            return isinstance(args[1], Node) and len(ranks) == 1
        if name == "mean":
            axes: Any = args[1:] and args[1]
            return ranks == {4} and bool(axes) and {axis % 4 for axis in axes} <= {2, 3}
        if name == "pad":
            return ranks == {4} and len(args[1]) <= 4 and not any(args[3:])  # type: ignore[arg-type]
        return name in _BY_VALUE or is_capped(node) or (name in _BY_PLANE and ranks == {4})

    def _multiplies(self, node: Node) -> bool:
        if kind(node) != "mul" or not self._is_by_channel(node):
            return False
        ranks = {each.meta["val"].ndim for each in node.all_input_nodes}
        other: Any = node.args[1]
        return len(ranks) == 1 and (isinstance(other, Node) or other > 0)

    def _follows(self, group: Group, sought: Group, seen: set[Group]) -> bool:
        """Whether the group's scales are made of `sought`'s, as in x + x · gate."""
        factors = {self.of[each] for each in group.product.all_input_nodes} if group.product else {}
        if sought in factors:
            return True
        seen.add(group)
        return any(self._follows(each, sought, seen) for each in factors if each not in seen)

    def _is_held(self, group: Group) -> bool:
        """Whether something reads it that would not take the scales back."""
        return not all(
            self._is_layer(reader) or self._joins(reader) or self._hands_on(reader)
            for node in group.nodes
            for reader in self._folded.graph.readers(node)
        )
