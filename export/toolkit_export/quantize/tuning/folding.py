"""Brings a trunk to the form that its int8 file will have, with the same answers.

Each layer gets a kernel and a bias of its own, with its batch norm folded in. A hard-swish, which
XNNPACK and ONNX Runtime lack in int8, becomes x · relu6(x + 3) / 6. Its x + 3 is a 1x1 depthwise
convolution, which converters do not fuse back, and which can undo a scale of x's channels.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx import Node

from toolkit_export.graph.layer_graph import LayerGraph, kind
from toolkit_export.graph.source import Source
from toolkit_export.quantize.plans import keeping

aten = torch.ops.aten

_KNEE = 3.0  # a hard-swish or hard-sigmoid is 0 at minus this, and its gate is fully open at this


class Folded:
    """`graph.module` is a copy, whose `layers` may be changed. `kept` modules stay as they are."""

    def __init__(self, source: Source, kept: Sequence[str] = ()) -> None:
        module: Any = source.program.run_decompositions({}).module(check_guards=False)
        self._module = module
        self.layers: dict[Node, tuple[Tensor, Tensor]] = {}  # each one's kernel and bias
        self.idle_below: dict[Node, float] = {}  # tensors whose readers tell no lower value apart
        before = LayerGraph(source, module)
        self._weights = _constants(before)
        in_float = keeping(before, kept).levels
        for node in (node for node, layer in before.layer_of.items() if layer not in in_float):
            name = kind(node)
            if node.target in (aten.conv2d.default, aten.linear.default):
                self._own(node)
            elif name == "native_batch_norm_legit_no_training":
                self._fold_norm(node)
            elif name in ("hardswish", "hardsigmoid") and node.meta["val"].ndim in (2, 4):
                self._open_up(node)
        module.graph.eliminate_dead_code()
        self.graph = LayerGraph(source, module)

    def _own(self, node: Node) -> None:
        x, kernel, bias = (*node.args, None)[:3]
        if kernel in self._weights and (bias is None or bias in self._weights):
            weights = self._weights[kernel]
            offsets = self._weights.get(bias, torch.zeros(len(weights)))
            node.args = x, *self._parameters(node, weights, offsets), *node.args[3:]

    def _parameters(self, layer: Node, *values: Tensor) -> list[Node]:
        nodes, copies = [], []
        for suffix, each in zip(("weight", "bias"), values, strict=True):
            name, copy = f"tuned_{len(self.layers)}_{suffix}", nn.Parameter(each.clone(), False)
            self._module.register_parameter(name, copy)
            with self._module.graph.inserting_before(layer):
                nodes.append(self._module.graph.get_attr(name))
            nodes[-1].meta["val"] = copy
            copies.append(copy)
        self.layers[layer] = copies[0], copies[1]
        return nodes

    def _is_sole_reader(self, layer: Any) -> bool:
        """Of a layer whose channels are on axis 1."""
        return layer in self.layers and len(layer.users) == 1 and has_channels(self, layer)

    def _fold_norm(self, node: Node) -> None:
        layer, *parts, _, epsilon = node.args
        known = all(part is None or part in self._weights for part in parts)
        if not (known and self._is_sole_reader(layer)):
            return
        assert isinstance(layer, Node)
        gain, shift, mean, variance = map(self._weights.get, parts, (1.0, 0.0, 0.0, 1.0))
        (kernel, bias), factor = self.layers[layer], gain / (variance + epsilon).sqrt()
        kernel *= by_row(factor, kernel)
        bias.copy_((bias - mean) * factor + shift)
        for result in node.users:
            result.replace_all_uses_with(layer)
        for each in (*node.users, node):
            self._module.graph.erase_node(each)

    def _open_up(self, node: Node) -> None:
        x: Any = node.args[0]
        shape, is_swish = node.meta["val"].shape, kind(node) == "hardswish"

        def step(operator: Any, *args: Any) -> Node:
            with self._module.graph.inserting_before(node):
                made: Node = self._module.graph.call_function(operator, args)
            made.meta = dict(node.meta)
            return made

        if len(x.users) == 1:
            self.idle_below[x] = -_KNEE
        if not is_swish and self._is_sole_reader(x):
            self.layers[x][1].add_(_KNEE)
            gate = step(aten.relu6.default, x)
        else:
            planes = (*shape, 1, 1)[:4]
            source = x if len(shape) == 4 else step(aten.view.default, x, planes)
            layer = step(aten.conv2d.default, source)
            ones = torch.ones(shape[1], 1, 1, 1)
            own = self._parameters(layer, ones, _KNEE * ones.flatten())
            layer.args = source, *own, [1, 1], [0, 0], [1, 1], shape[1]
            gate = step(aten.relu6.default, layer)
            if len(shape) == 2:
                for each in source, layer, gate:
                    each.meta["val"] = node.meta["val"].reshape(planes)
                gate = step(aten.view.default, gate, shape)
        product = step(aten.mul.Tensor, x, gate) if is_swish else gate
        node.replace_all_uses_with(step(aten.mul.Tensor, product, 1 / (2 * _KNEE)))
        self._module.graph.erase_node(node)


def has_channels(folded: Folded, layer: Node) -> bool:
    """Whether axis 1 of what enters and leaves a layer counts its channels."""
    return bool(layer.meta["val"].ndim == folded.layers[layer][0].ndim)


def by_row(values: Tensor, kernel: Tensor) -> Tensor:
    """One value for each channel that the kernel makes, shaped to multiply it."""
    return values.reshape(-1, *[1] * (kernel.ndim - 1))


def _constants(graph: LayerGraph) -> dict[Any, Any]:
    """Every value that no input decides, such as a kernel after weight normalisation."""
    interpreter = torch.fx.Interpreter(graph.module)
    for node in graph.module.graph.nodes:
        ready = all(operand in interpreter.env for operand in node.all_input_nodes)
        if ready and node.op in ("get_attr", "call_function"):
            interpreter.env[node] = interpreter.run_node(node)
    return {node: v.detach() for node, v in interpreter.env.items() if isinstance(v, Tensor)}
