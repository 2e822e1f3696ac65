"""Which of the user's modules and lines each TFLite operator came from."""

import json
import re
from typing import Any

from ai_edge_litert.tools import flatbuffer_utils

from toolkit_export.base.places import Place, Places, spread
from toolkit_export.formats.tflite.layers import PRODUCTS
from toolkit_export.graph.modules import Chain, ModuleCalls, place_of_node
from toolkit_export.graph.plan import Level, Plan
from toolkit_export.graph.source import Source

_NUMBERED = re.compile(rb"op(\d+);")
_MARK = re.compile(r"/place([0-9a-f]+)\.")


def marked(module: Any, source: Source) -> Any:
    """Hides each step's place in the name of its module's package, which the converter keeps."""
    for node in module.graph.nodes:
        if stack := node.meta.get("nn_module_stack"):
            key, (path, kind) = [*stack.items()][-1]
            mark = json.dumps(place_of_node(node, source)).encode().hex()
            node.meta["nn_module_stack"] = stack | {key: (path, f"place{mark}.{kind}")}
    return module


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
        self._places: dict[int, Place] = {}
        for place, graph in enumerate(model.subgraphs):
            for op in graph.operators:
                number, results = len(self._chains), [graph.tensors[i] for i in op.outputs]
                scopes = b";".join(result.name for result in results).decode().split(";")
                scopes = [scope for scope in scopes if "/" in scope]
                is_product = flatbuffer_utils.opcode_to_name(model, op.opcodeIndex) in PRODUCTS
                if is_product:  # a normalisation that was folded into it may be named first
                    scopes.sort(key=lambda its: self._chain(its) not in self._calls.with_weights)
                self._chains.append([*map(self._chain, scopes)])
                if mark := _MARK.search(";".join(scopes)):
                    self._places[number] = Place(*json.loads(bytes.fromhex(mark[1])))
                for index in op.outputs:
                    graph.tensors[index].name = f"op{number};{index}".encode()
                    if (output := outputs.get((place, index))) is not None:
                        self._places[number] = self._calls.output_places[output]
                        if is_product:
                            self._last_products.add(number)
                            self._chains[number] = [self._calls.output_chains[output]]

    def scope(self, plan: Plan, *levels: Level) -> str:
        """A recipe's pattern for the trunk's operators at those levels. No output is rounded."""
        numbers = []
        for number, chains in enumerate(self._chains):
            if any(chain[: len(self._trunk)] == self._trunk for chain in chains):
                least = Level.WEIGHTS if number in self._last_products else Level.INT8
                if max(least, plan.level(chains)) in levels:
                    numbers.append(str(number))
        return f"^op({'|'.join(numbers)});"

    def places(self, model: Any) -> Places:
        """For this model, or one that was quantized from it."""
        graph = model.subgraphs[model.signatureDefs[0].subgraphIndex]
        matches = (_NUMBERED.match(graph.tensors[op.outputs[0]].name) for op in graph.operators)
        known = {
            position: self._places[int(match[1])]
            for position, match in enumerate(matches)
            if match and int(match[1]) in self._places
        }
        return spread(known, [(op.inputs, op.outputs) for op in graph.operators])

    def _chain(self, scope: str) -> Chain:
        """Classes and attributes may both hold underscores, so the longest attribute is taken."""
        chain = []
        for part in scope.split("/")[1:]:
            words = part.rpartition(".")[2].split("_")
            endings = ["_".join(words[start:]) for start in range(1, len(words))] or words
            chain.append(next((e for e in endings if e in self._calls.attributes), endings[0]))
        return tuple(chain)
