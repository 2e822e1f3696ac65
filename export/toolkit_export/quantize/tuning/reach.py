"""How far each channel goes below and above zero: on the cases, and on others like them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import Interpreter, Node

from toolkit_export.graph.layer_graph import LayerGraph
from toolkit_export.graph.tuned import Range
from toolkit_export.quantize.harm import by_channel

Cases = Iterable[Sequence[Tensor]]

# A network's last channels answer to subjects, and a subject that calibration lacks can take one
# several times as far. They are known by lying deep, and by staying low in most cases.
_BUSY = 0.45  # a case's extreme over that of all cases, in channels that answer to any picture
_DEEP = 8  # the power of a tensor's depth, of 0-1
_FURTHER = 3.0  # how many times further than seen such a tensor may go
_ALIKE = 0.5  # the share of its strongest channel's reach that any of its channels may then have


def watch(graph: LayerGraph, cases: Cases, note: Callable[[Node, Any], None]) -> int:
    """Run the cases, show every operation's result to `note`, and give their number."""

    class Watched(Interpreter):
        def run_node(self, n: Node) -> Any:
            note(n, result := super().run_node(n))
            return result

    watched, count = Watched(graph.module), 0
    for case in cases:
        watched.run(*case)
        count += 1
    return count


class Reach:
    def __init__(self, graph: LayerGraph, nodes: Collection[Node], cases: Cases) -> None:
        self._depths = {node: (index + 1) / len(nodes) for index, node in enumerate(nodes)}
        self._most: dict[Node, Tensor] = {}
        self._sums: dict[Node, Tensor] = {}
        self._count = watch(graph, cases, self._note)

    def _note(self, node: Node, result: Tensor) -> None:
        if node in self._depths:
            values = by_channel(result)
            both = torch.stack([-values.amin((0, 2)), values.amax((0, 2))])
            # In place, since small tensors that are kept would split the heap between large ones.
            self._most.setdefault(node, torch.zeros_like(both)).clamp_(min=both)
            self._sums.setdefault(node, torch.zeros_like(both)).add_(both.clamp(min=0))

    def seen(self, node: Node) -> Range:
        below, above = self._most[node].amax(1).tolist()
        return -below, above

    def expected(self, node: Node) -> Tensor:
        """(2, channels): below zero, and above."""
        most, mean = self._most[node], self._sums[node] / self._count
        busy = mean.sum(1, True) / most.sum(1, True).clamp(min=1e-30)
        doubt = (1 - busy / _BUSY).clamp(min=0) * self._depths[node] ** _DEEP
        return most.lerp(most.amax(1, True), _ALIKE * doubt) * (1 + _FURTHER * doubt)
