"""Makes copies of the graph that bear int8, from the calibration inputs alone."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.fx import Node

from toolkit_export.base.console import track
from toolkit_export.base.silence import silenced
from toolkit_export.graph.source import Source
from toolkit_export.graph.tuned import Tuned
from toolkit_export.quantize.harm import sensitivities
from toolkit_export.quantize.tuning.equalizing import Channels, equalize
from toolkit_export.quantize.tuning.folding import Folded
from toolkit_export.quantize.tuning.reach import Cases, Reach, watch
from toolkit_export.quantize.tuning.rounding import Rounder
from toolkit_export.quantize.tuning.variety import varied

_MOST_CASES = 256
_MULTIPLY_ADDS = 1e12  # in one pass over the cases; a large network sees fewer altered ones


class Tuning:
    """Equalizes the channels and measures the layers, which is all that the formats share."""

    @torch.no_grad()
    def __init__(self, source: Source, kept: Sequence[str] = (), verbose: bool = False) -> None:
        with silenced(verbose):
            folded = Folded(source, kept)
        self._source, self._verbose, self._graph = source, verbose, folded.graph
        self._feeds = source.calibration_feeds()
        affordable = int(min(_MOST_CASES, _MULTIPLY_ADDS / (self._graph.multiply_adds or 1)))
        weights = sensitivities(self._graph, self._feeds)
        reach = Reach(self._graph, weights, self._cases("each channel's range", affordable))
        tensors = {node: Channels(reach.expected(node), its) for node, its in weights.items()}
        finite = {node: its for node, its in tensors.items() if its.reach.isfinite().all()}
        self._ranges = equalize(folded, finite)
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._rounders = {
            node: Rounder(node, kernel, bias, device)
            for node, (kernel, bias) in folded.layers.items()
            if kernel[0].numel() > 1
        }
        watch(self._graph, self._cases("what each layer reads", affordable), self._show)

    @torch.no_grad()
    def rounded(self, largest_weight: int) -> Source:
        """With weights of that many steps at most. Its module, the reference, is the user's own."""
        for rounder in track(self._rounders.values(), "Tuning: rounding the weights"):
            rounder.round(largest_weight)
        reach = Reach(self._graph, self._ranges, self._cases("each tensor's range"))
        ranges = tuple((reach.seen(node), its) for node, its in self._ranges.items())
        with silenced(self._verbose):
            module = torch.fx.GraphModule(self._graph.module, self._graph.module.graph)
            program = torch.export.export(copy.deepcopy(module), self._source.examples())
        return replace(self._source, tuned=Tuned(program, ranges, largest_weight))

    def _cases(self, measuring: str, count: int = 0) -> Cases:
        count = max(count, len(self._feeds))
        cases = varied(self._source.contract, self._feeds, count)
        return track(cases, f"Tuning: {measuring}", count)

    def _show(self, node: Node, result: Tensor) -> None:
        for reader in node.users:
            if reader in self._rounders and reader.args[0] is node:
                self._rounders[reader].observe(result)
