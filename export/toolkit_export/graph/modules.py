"""Finds the user's module behind a converted operation."""

from collections.abc import Iterable, Sequence

from torch import Tensor
from torch.fx import Node

from toolkit_export.base.places import WHOLE_MODEL, Place
from toolkit_export.graph.lines import line_in
from toolkit_export.graph.source import Source

# The modules that were running, outermost first, each by the last part of its path. It is all that
# two of the converters keep, and it leaves out containers that are never called, like ModuleList.
Chain = tuple[str, ...]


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


def place_of(paths: Sequence[str], stack: str, source: Source) -> Place:
    """From an operation's `paths_of` and stack trace. What the toolkit adds has its lines."""
    is_users = bool(paths) and f"{paths[-1]}.".startswith(f"{source.root_path}.")
    module = user_name(paths[-1:], source) if is_users else ""
    return Place(module.removesuffix(WHOLE_MODEL), line_in(stack, ours_too=not is_users))


def place_of_node(node: Node, source: Source) -> Place:
    return place_of(paths_of(node), node.stack_trace or "", source)


def folded_places(source: Source) -> dict[Place, Place]:
    """Converters name a layer after the batch normalisation that they fold into it. To its own."""
    return {
        place_of_node(node, source): place_of_node(node.all_input_nodes[0], source)
        for node in source.program.graph.nodes
        if "batch_norm" in str(node.target)
    }


class ModuleCalls:
    """Which modules the captured graph calls, and which of them gives each output."""

    def __init__(self, source: Source) -> None:
        graph = source.program.graph
        self.attributes: set[str] = set()
        self.with_weights: set[Chain] = set()
        parameters = source.program.graph_signature.inputs_to_parameters
        for node in graph.nodes:
            chain = chain_of(paths_of(node))
            self.attributes.update(chain)
            if any(n.name in parameters and n.meta["val"].ndim > 1 for n in node.all_input_nodes):
                self.with_weights.add(chain)
        makers = [*map(_maker, graph.output_node().args[0])]
        self.output_chains = [chain_of(paths_of(node)) for node in makers]
        self.output_places = [place_of_node(node, source) for node in makers]


def _maker(node: Node) -> Node:
    """The node that made a tensor, before those that only hand it on, as dropout does."""
    result = node.meta["val"]
    for operand in node.all_input_nodes[:1]:
        given = operand.meta["val"]
        same = isinstance(given, Tensor) and given.shape == result.shape
        if same and given.untyped_storage() is result.untyped_storage():
            return _maker(operand)
    return node
