"""Measures what every rounding to 8 bits does to the outputs, all in one pass for each case.

Rounding a tensor moves it by some δ, and the outputs by about Jδ. The gradient g of a random
signed sum of the outputs gives g·δ, whose square is on average that of Jδ's length. So one backward
pass measures all roundings at once, each as if it were the only one.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.fx import Interpreter, Node

from toolkit_export.base.batches import Named
from toolkit_export.graph.layer_graph import CONVOLUTIONS, TRANSPOSED, Layer, LayerGraph, kind
from toolkit_export.graph.plan import Rounded, Rounding
from toolkit_export.graph.source import Source
from toolkit_export.graph.tuned import LARGEST_WEIGHT, Range

Place = tuple[Rounded, Node]

_MOST_MEASURED = 24  # cases
_FUSED = {"batch_norm", "native_batch_norm_legit_no_training", "relu", "relu6", "hardtanh"}
_MOVES = {"clone", "dropout", "getitem", "max_pool2d", "pad", "repeat", "roll", "unsafe_view"}
_CORE_ML_ROUNDS = {*CONVOLUTIONS, "linear", "add", "avg_pool2d", "max_pool2d"}


def spaced(cases: Sequence[Named], most: int) -> list[Named]:
    """At most that many, from all parts of the set."""
    return [cases[i] for i in np.linspace(0, len(cases) - 1, min(most, len(cases))).astype(int)]


def measure(graph: LayerGraph, source: Source) -> list[Rounding]:
    probe, feeds = _Probe(graph, source.largest_weight), source.calibration_feeds()
    probe.calibrate(feeds, source.range_of)
    measured = spaced(feeds, _MOST_MEASURED)
    harms: dict[Place, float] = defaultdict(float)
    for feed in measured:
        for place, change in probe.changes(feed).items():
            harms[place] += change**2 / len(measured)
    return [
        Rounding(place[0], layers[0], frozenset(layers), harm)
        for place, harm in harms.items()
        if harm > 0 and (layers := _layers_at(graph, place))
    ]


def sensitivities(graph: LayerGraph, feeds: Sequence[Named]) -> dict[Node, Tensor]:
    """For each tensor that int8 rounds: the harm of noise with variance 1, by index on axis 1."""
    probe, measured = _ChannelProbe(graph), spaced(feeds, _MOST_MEASURED)
    for feed in measured:
        probe.changes(feed)
    in_order = filter(probe.sums.__contains__, graph.layer_of)
    return {node: probe.sums[node] / len(measured) for node in in_order}


def by_channel(values: Tensor) -> Tensor:
    """With three axes, of which the second is still the second."""
    return values.reshape(*(*values.shape, 1, 1)[:2], -1)


def _layers_at(graph: LayerGraph, place: Place) -> list[Layer]:
    what, node = place
    nodes = [node, *_final_readers(graph, node)] if what == "result" else [node]
    return [graph.layer_of[each] for each in nodes if each in graph.layer_of]


def _only_moves(node: Node) -> bool:
    return kind(node) in _MOVES or getattr(node.target, "is_view", False)


def _final_readers(graph: LayerGraph, node: Node) -> list[Node]:
    """Its readers, and those of the operations that only hand its values on."""
    readers = graph.readers(node)
    further = (_final_readers(graph, reader) for reader in readers if _only_moves(reader))
    return [*readers, *(reader for each in further for reader in each)]


class _Probe(Interpreter):
    """Without gradients it gathers ranges. With them it listens for each rounding's effect."""

    def __init__(self, graph: LayerGraph, largest_weight: int = LARGEST_WEIGHT) -> None:
        super().__init__(graph.module)
        self._graph, self._largest_weight = graph, largest_weight
        self._ranges: dict[Node, Range] = {}
        self._changes: dict[Place, float] = defaultdict(float)
        self._leaves: list[Tensor] = []
        self._smooth: dict[Node, Tensor] = {}
        self._random = torch.Generator().manual_seed(0)

    @torch.no_grad()
    def calibrate(self, feeds: Sequence[Named], range_of: Callable[[float, float], Range]) -> None:
        for feed in feeds:
            self.run(*map(torch.tensor, feed.values()))
        self._ranges = {node: range_of(*seen) for node, seen in self._ranges.items()}

    @torch.enable_grad()
    def changes(self, feed: Named) -> dict[Place, float]:
        self._changes.clear()
        inputs = [torch.tensor(v, requires_grad=v.dtype.kind == "f") for v in feed.values()]
        self._leaves = [x for x in inputs if x.requires_grad]
        self.run(*(x.clone() for x in inputs))
        outputs = self._differentiable(self.graph.output_node())
        total = torch.zeros(())
        for values in outputs:
            signs = 2.0 * torch.randint(2, values.shape, generator=self._random) - 1
            length = values.detach().norm().clamp(min=1e-12) * len(outputs) ** 0.5
            total = total + (signs * values).sum() / length
        if total.requires_grad:
            torch.autograd.grad(total, self._leaves, allow_unused=True)
        self._smooth.clear()
        return self._changes

    def run_node(self, n: Node) -> Any:
        listening = torch.is_grad_enabled()
        if listening and n in self._graph.layer_of and n.op == "call_function":
            result = self._call(n)
        else:
            result = super().run_node(n)
        if n not in self._graph.live or not _is_float(result):
            return result
        if not listening:
            low, high = self._ranges.get(n, (0.0, 0.0))
            self._ranges[n] = min(low, float(result.min())), max(high, float(result.max()))
        elif result.requires_grad:
            self._smooth[n] = result
            if not _only_moves(n) and not self._is_fused_away(n):
                self._listen(("result", n), result, lambda x: _on_grid(x, *self._ranges[n]))
        return result

    def _call(self, node: Node) -> Any:
        arguments, options = self.fetch_args_kwargs_from_env(node)
        given, name = list(arguments), kind(node)
        weights = self._graph.weights(node)
        for index, operand in enumerate(node.args[:2]):
            if operand in self._graph.operands(node) and _is_float(given[index]):
                assert isinstance(operand, Node)
                if weights or name in _CORE_ML_ROUNDS:  # a copy has this reader's gradient alone
                    given[index] = given[index].clone()
                if name in _CORE_ML_ROUNDS:
                    self._listen(("operand", node), given[index], self._signed_grid(operand))
        if weights:
            rows = range(given[0].ndim - 1) if name not in CONVOLUTIONS | TRANSPOSED else ()
            self._listen(("dynamic", node), given[0], lambda x: _on_own_grid(x, rows))
            given[1] = given[1].detach().requires_grad_()
            self._leaves.append(given[1])
            axis = 1 if name in TRANSPOSED else 0 if name in {*CONVOLUTIONS, "linear"} else -1
            rounded = partial(_on_channels_grids, axis=axis, largest=self._largest_weight)
            self._listen(("weights", node), given[1], rounded)
        assert callable(node.target)
        return node.target(*given, **options)

    def _listen(self, place: Place, values: Tensor, rounded: Callable[[Tensor], Tensor]) -> None:
        if not values.requires_grad:
            return
        delta = rounded(values.detach()) - values.detach()

        def record(gradient: Tensor | None) -> None:
            if gradient is not None:
                self._changes[place] += float((gradient * delta).sum().nan_to_num(0, 0, 0))

        values.register_hook(record)

    def _signed_grid(self, node: Node) -> Callable[[Tensor], Tensor]:
        low, high = self._ranges[node]
        reach = max(-low, high)
        return lambda x: _on_grid(x, -reach if low else 0, reach)

    def _is_fused_away(self, node: Node) -> bool:
        readers = self._graph.readers(node)
        fuses = kind(node) in {*_FUSED, "add"} or self._graph.weights(node) is not None
        return fuses and len(readers) == 1 and kind(readers[0]) in _FUSED

    def _differentiable(self, node: Node) -> list[Tensor]:
        """What a node reads. For a label or a mask, the scores that it was taken from."""
        found = []
        for operand in self._graph.operands(node):
            smooth = self._smooth.get(operand)
            found += self._differentiable(operand) if smooth is None else [smooth]
        return found


class _ChannelProbe(_Probe):
    def __init__(self, graph: LayerGraph) -> None:
        super().__init__(graph)
        self.sums: dict[Node, Tensor] = defaultdict(lambda: torch.zeros(()))

    def _call(self, node: Node) -> Any:
        return Interpreter.run_node(self, node)

    def _listen(self, place: Place, values: Tensor, rounded: Callable[[Tensor], Tensor]) -> None:
        def record(gradient: Tensor | None) -> None:
            if gradient is not None:  # zero is on every grid
                squares = (gradient * (values.detach() != 0)).square().nan_to_num(0, 0, 0)
                self.sums[place[1]] = self.sums[place[1]] + by_channel(squares).sum((0, 2))

        if place[1] in self._graph.layer_of:
            values.register_hook(record)


def _is_float(value: Any) -> bool:
    return isinstance(value, Tensor) and value.is_floating_point() and value.numel() > 0


def _on_grid(values: Tensor, low: float, high: float) -> Tensor:
    step = (high - low) / 255
    return (values / step).round() * step if 0 < step < np.inf else values


def _on_own_grid(values: Tensor, rows: Sequence[int]) -> Tensor:
    """Each row gets the range of its own values."""
    axes = [axis for axis in range(values.ndim) if axis not in rows]
    span = values.amax(axes, True).clamp(min=0) - values.amin(axes, True).clamp(max=0)
    step = span.clamp(min=1e-30) / 255
    return (values / step).round() * step


def _on_channels_grids(weights: Tensor, axis: int, largest: int) -> Tensor:
    axes = [other for other in range(weights.ndim) if other != axis % weights.ndim]
    step = weights.abs().amax(axes, True).clamp(min=1e-30) / largest
    return (weights / step).round() * step
