"""Finds the user's module behind a converted operation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from torch import Tensor
from torch.fx import Node

from toolkit_export.graph.source import Source

# The modules that were running, outermost first, each by the last part of its path. It is all that
# two of the converters keep, and it leaves out containers that are never called, like ModuleList.
Chain = tuple[str, ...]

WHOLE_MODEL = "(the model itself)"


def paths_of(node: Node) -> list[str]:
    """Of the modules that were running, outermost first."""
    return [path for path, _ in node.meta.get("nn_module_stack", {}).values()]


def chain_of(paths: Iterable[str]) -> Chain:
    return tuple(path.rpartition(".")[2] for path in paths if path)


def user_name(paths: Iterable[str], source: Source) -> str:
    """Dotted paths inside the captured program, as the user's `named_modules()` has them."""
    root = f"{source.root_path}."
    names = (f"{path}.".removeprefix(root).removeprefix("model.")[:-1] for path in paths)
    return " and ".join(dict.fromkeys(name.partition("@")[0] or WHOLE_MODEL for name in names))


class ModuleCalls:
    """Which modules the captured graph calls, and which of them gives each output."""

    def __init__(self, source: Source) -> None:
        self._source, graph = source, source.program.graph
        self._paths: dict[Chain, list[str]] = defaultdict(list)
        self.with_weights: set[Chain] = set()
        parameters = source.program.graph_signature.inputs_to_parameters
        for node in graph.nodes:
            paths = paths_of(node)
            self._paths[chain_of(paths)] += paths[-1:]
            if any(n.name in parameters and n.meta["val"].ndim > 1 for n in node.all_input_nodes):
                self.with_weights.add(chain_of(paths))
        self.output_chains = [chain_of(paths_of(_maker(y))) for y in graph.output_node().args[0]]
        self.attributes = {attribute for chain in self._paths for attribute in chain}

    def name(self, chain: Sequence[str]) -> str:
        return user_name(self._paths.get(tuple(chain)) or [".".join(chain)], self._source)


def _maker(node: Node) -> Node:
    """The node that made a tensor, before those that only hand it on, as dropout does."""
    result = node.meta["val"]
    for operand in node.all_input_nodes[:1]:
        given = operand.meta["val"]
        same = isinstance(given, Tensor) and given.shape == result.shape
        if same and given.untyped_storage() is result.untyped_storage():
            return _maker(operand)
    return node
