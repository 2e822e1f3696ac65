"""Which of the user's modules each TFLite operator came from."""

import re
from collections import defaultdict
from typing import Any

from ai_edge_litert.tools import flatbuffer_utils

from toolkit_export.formats.tflite.layers import PRODUCTS
from toolkit_export.graph.modules import Chain, ModuleCalls
from toolkit_export.graph.plan import Level, Plan
from toolkit_export.graph.source import Source

_NUMBERED = re.compile(rb"op(\d+);")


class Origins:
    """Renames each operator's results to `opN;`, so that a recipe can choose any operators.

    The converter spells the modules in those names, as package.Class_attribute/package.Class_...;
    and a fused operator has several. Only one that writes an output of the model has none.
    """

    def __init__(self, model: Any, source: Source) -> None:
        self._calls, self._trunk = ModuleCalls(source), tuple(source.trunk_scope)
        self._chains: list[list[Chain]] = []
        self._last_products: set[int] = set()
        signature = model.signatureDefs[0]
        outputs = {
            (signature.subgraphIndex, entry.tensorIndex): int(entry.name.rpartition(b"_")[2])
            for entry in signature.outputs
        }
        self._writers: dict[int, Chain] = {}
        for place, graph in enumerate(model.subgraphs):
            for op in graph.operators:
                number, results = len(self._chains), [graph.tensors[i] for i in op.outputs]
                scopes = b";".join(result.name for result in results).decode().split(";")
                self._chains.append([self._chain(scope) for scope in scopes if "/" in scope])
                is_product = flatbuffer_utils.opcode_to_name(model, op.opcodeIndex) in PRODUCTS
                if is_product:  # a normalisation that was folded into it may be named first
                    self._chains[number].sort(key=lambda its: its not in self._calls.with_weights)
                for index in op.outputs:
                    graph.tensors[index].name = f"op{number};{index}".encode()
                    if (place, index) in outputs:
                        self._writers[number] = self._calls.output_chains[outputs[place, index]]
                        if is_product:
                            self._last_products.add(number)
                            self._chains[number] = [self._writers[number]]

    def scope(self, plan: Plan, *levels: Level) -> str:
        """A recipe's pattern for the trunk's operators at those levels. No output is rounded."""
        numbers = []
        for number, chains in enumerate(self._chains):
            if any(chain[: len(self._trunk)] == self._trunk for chain in chains):
                least = Level.WEIGHTS if number in self._last_products else Level.INT8
                if max(least, plan.level(chains)) in levels:
                    numbers.append(str(number))
        return f"^op({'|'.join(numbers)});"

    def operators_by_module(self, model: Any) -> dict[str, str]:
        """For instance {"stem.conv": "2 3"}, for this model or one that was quantized from it."""
        graph = model.subgraphs[model.signatureDefs[0].subgraphIndex]
        found = defaultdict(list)
        for position, op in enumerate(graph.operators):
            if match := _NUMBERED.match(graph.tensors[op.outputs[0]].name):
                number = int(match[1])
                if chain := next(iter(self._chains[number]), self._writers.get(number)):
                    found[self._calls.name(chain)].append(str(position))
        return {name: " ".join(positions) for name, positions in found.items()}

    def _chain(self, scope: str) -> Chain:
        """Classes and attributes may both hold underscores, so the longest attribute is taken."""
        chain = []
        for part in scope.split("/")[1:]:
            words = part.rpartition(".")[2].split("_")
            endings = ["_".join(words[start:]) for start in range(1, len(words))] or words
            chain.append(next((e for e in endings if e in self._calls.attributes), endings[0]))
        return tuple(chain)
