"""A module's operations, gathered into the layers that a repair keeps in float or leaves in int8.

A layer is a convolution or linear module with the normalisation and activation that follow it,
since converters fuse those. Any other operation belongs to the module whose code calls it.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import torch
from torch.fx import GraphModule, Node

from toolkit_export.graph.modules import Chain, chain_of, paths_of, user_name
from toolkit_export.graph.source import Source

CONVOLUTIONS = {"conv1d", "conv2d", "conv3d"}
TRANSPOSED = {"conv_transpose1d", "conv_transpose2d", "conv_transpose3d"}
_PRODUCTS = {"linear", "matmul", "mm", "bmm"}
_MANY_CHANNELS = 32  # with fewer, finding the range as it runs is slower than float
_ATTENTION = "scaled_dot_product_attention"


@dataclass(eq=False)
class Layer:
    name: str = ""
    multiply_adds: int = 0
    has_weights: bool = False
    values: int = 0  # in its largest result
    dense: bool = False  # a linear layer, or a convolution that reads every one of many channels
    paths: list[str] = field(default_factory=list)


def kind(node: Node) -> str:
    """For instance "relu", whether or not it works in place."""
    return getattr(node.target, "__name__", "").partition(".")[0].strip("_")


class LayerGraph:
    def __init__(self, source: Source, module: GraphModule | None = None) -> None:
        """`module` is a changed copy of the source's graph."""
        self.module = module or source.program.module(check_guards=False)
        self.live: set[Node] = set()  # what depends on the inputs
        self.layer_of: dict[Node, Layer] = {}  # the trunk's operations only
        self.owners: dict[Chain, set[Layer]] = defaultdict(set)
        trunk = ".".join(source.trunk_scope) + "."
        by_chain: dict[Chain, Layer] = defaultdict(Layer)
        for node in self.module.graph.nodes:
            if node.op == "placeholder" or (self.operands(node) and _gives_tensors(node)):
                self.live.add(node)
            paths = paths_of(node)
            if node not in self.live or not paths or not f"{paths[-1]}.".startswith(trunk):
                continue
            if not (layer := self._fused_into(node)):
                layer = by_chain[chain_of(paths)]
                layer.paths.append(paths[-1])
                self._count(node, layer)
            self.layer_of[node] = layer
            self.owners[chain_of(paths)].add(layer)
        self.layers = list(by_chain.values())
        self.multiply_adds = sum(layer.multiply_adds for layer in self.layers)
        for layer in self.layers:
            layer.name = user_name(layer.paths, source)

    def operands(self, node: Node) -> list[Node]:
        return [operand for operand in node.all_input_nodes if operand in self.live]

    def readers(self, node: Node) -> list[Node]:
        return [user for user in node.users if user in self.live or user.op == "output"]

    def weights(self, node: Node) -> Node | None:
        """The kernel or matrix that an operation multiplies by, if that is a constant."""
        if kind(node) not in CONVOLUTIONS | TRANSPOSED | _PRODUCTS:
            return None
        weights = node.args[1]
        return weights if isinstance(weights, Node) and weights not in self.live else None

    def _fused_into(self, node: Node) -> Layer | None:
        """The layer with weights whose result this operation alone takes, value by value."""
        (operand, *others) = self.operands(node)
        layer = self.layer_of.get(operand)
        if not layer or not layer.has_weights or others or self.weights(node):
            return None
        alone = len(self.readers(operand)) == 1
        return layer if alone and _shape(node) == _shape(operand) else None

    def _count(self, node: Node, layer: Layer) -> None:
        name, result = kind(node), _shape(node)
        shapes = [_shape(argument) for argument in node.args if isinstance(argument, Node)]
        layer.values = max(layer.values, math.prod(n for n in result if isinstance(n, int)))
        if name in CONVOLUTIONS:
            layer.multiply_adds += result.numel() * shapes[1][1:].numel()
        elif name in TRANSPOSED:
            layer.multiply_adds += shapes[0].numel() * shapes[1][1:].numel()
        elif name in _PRODUCTS:
            layer.multiply_adds += result.numel() * shapes[0][-1]
        elif name == _ATTENTION:
            layer.multiply_adds += (shapes[0].numel() + result.numel()) * shapes[1][-2]
        if self.weights(node):
            layer.has_weights = True
            whole = name in CONVOLUTIONS and shapes[0][1] == shapes[1][1] >= _MANY_CHANNELS
            layer.dense = whole or name in _PRODUCTS


def _gives_tensors(node: Node) -> bool:
    return node.op == "call_function" and node.meta.get("val") is not None


def _shape(node: Node) -> torch.Size:
    value = node.meta.get("val")
    if isinstance(value, tuple | list) and "batch_norm" in kind(node):  # it has its statistics too
        value = value[0]
    return getattr(value, "shape", torch.Size())
