"""Finds the user's module behind a converted operation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from toolkit_export.graph.source import Source

# The modules that were running, outermost first, each by the last part of its path. It is all that
# two of the converters keep, and it leaves out containers that are never called, like ModuleList.
Chain = tuple[str, ...]

WHOLE_MODEL = "(the model itself)"


def chain_of(paths: Iterable[str]) -> Chain:
    return tuple(path.rpartition(".")[2] for path in paths if path)


def user_name(paths: Iterable[str], source: Source) -> str:
    """Dotted paths inside `in_contract_order()`, as the user's `named_modules()` has them."""
    root = ".".join(filter(None, ["model", source.root])) + "."
    names = (f"{path}.".removeprefix(root).removeprefix("model.")[:-1] for path in paths)
    return " and ".join(dict.fromkeys(name.partition("@")[0] or WHOLE_MODEL for name in names))


class ModuleCalls:
    """Which modules one run calls, and which of them gives each output."""

    def __init__(self, source: Source) -> None:
        self._source, module = source, source.in_contract_order()
        self._path_of = {each: path for path, each in module.named_modules()}
        self._running: list[str] = []
        self._paths: dict[Chain, list[str]] = defaultdict(list)
        self.with_weights: set[Chain] = set()
        self._makers: dict[int, tuple[Tensor, Chain]] = {}  # holds the tensor, and so its id
        with (
            nn.modules.module.register_module_forward_pre_hook(self._enter),
            nn.modules.module.register_module_forward_hook(self._leave),
            torch.no_grad(),
        ):
            outputs = module(*source.examples())
        self.output_chains = [self._makers[id(output)][1] for output in outputs]
        self._makers.clear()
        self.attributes = set(chain_of(self._path_of.values()))

    def name(self, chain: Sequence[str]) -> str:
        return user_name(self._paths.get(tuple(chain)) or [".".join(chain)], self._source)

    def _enter(self, module: nn.Module, _: Any) -> None:
        if module in self._path_of:
            self._running.append(self._path_of[module])
            self._paths[chain_of(self._running)].append(self._running[-1])
            if any(weights.ndim > 1 for weights in module.parameters(recurse=False)):
                self.with_weights.add(chain_of(self._running))

    def _leave(self, module: nn.Module, _: Any, result: Any) -> None:
        if module in self._path_of:
            for leaf in pytree.tree_leaves(result):
                self._makers.setdefault(id(leaf), (leaf, chain_of(self._running)))
            self._running.pop()
