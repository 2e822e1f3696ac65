"""Applies a format's rules to the captured graph."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node
from torch.utils import _pytree as pytree

from toolkit_export.graph.rewrites import (
    ADAPTIVE_MAXIMA,
    EXPANSIONS,
    Call,
    Rewrite,
    Rule,
)


def rewritten(program: torch.export.ExportedProgram, rules: Mapping[str, Rule]) -> Any:
    """A module for a converter to read. Each step keeps its module's path and its line."""
    module = program.module(check_guards=False)
    for node in module.graph.nodes:
        if not isinstance(node.target, torch._ops.OpOverload):
            continue
        name = node.target._schema.name.removeprefix("aten::")
        if name in EXPANSIONS:
            _leave_to_broadcasting(node)
        if name in rules and (call := _call(name, node)) and (rewrite := rules[name](call)):
            node.target = _step(node.target, rewrite)
    _rename_constants(module)
    module.recompile()
    module.training = False  # its `eval` refuses, and converters warn without this
    return module


def _rename_constants(traced: Any) -> None:
    """The next trace would give a rewrite's own constants the same names."""
    for node in traced.graph.find_nodes(op="get_attr"):
        path, _, name = node.target.rpartition(".")
        if name.startswith("lifted_tensor"):
            owner = traced.get_submodule(path)
            if hasattr(owner, name):
                setattr(owner, f"own_{name}", getattr(owner, name))
                delattr(owner, name)
            node.target = node.target.removesuffix(name) + f"own_{name}"


def _leave_to_broadcasting(expansion: Node) -> None:
    """Readers that broadcast anyway, as in `x * gate.expand_as(x)`, take the small tensor."""
    small: Any = expansion.args[0]
    for reader in [*expansion.users]:
        operands = [small if each is expansion else each for each in reader.all_input_nodes]
        shapes = [getattr(each.meta.get("val"), "shape", ()) for each in operands]
        pointwise = torch.Tag.pointwise in getattr(reader.target, "tags", ())
        if pointwise and torch.broadcast_shapes(*shapes) == reader.meta["val"].shape:
            reader.replace_input_with(expansion, small)


def _call(name: str, node: Node) -> Call | None:
    """None if values decide a shape, or if the positions of a pool's maxima are read."""
    if name in ADAPTIVE_MAXIMA and any(user.args[1] and user.users for user in node.users):
        return None
    args, kwargs = torch.fx.node.map_arg((node.args, node.kwargs), lambda each: each.meta["val"])
    values = pytree.tree_leaves((args, kwargs))
    sizes = [size for value in values for size in getattr(value, "shape", [value])]
    if any(isinstance(size, torch.SymInt | torch.SymFloat) for size in sizes):
        return None
    arguments = pytree.tree_map_only(
        Tensor,
        lambda value: torch.ones((), dtype=value.dtype).expand(value.shape),  # it takes no memory
        _by_name(node.target, args, kwargs),
    )
    return Call(name, node.target, arguments)


def _by_name(operator: Any, args: Any, kwargs: Any) -> dict[str, Any]:
    schema = operator._schema.arguments
    given = dict(zip((argument.name for argument in schema), args, strict=False)) | kwargs
    values = [given.get(argument.name, argument.default_value) for argument in schema]
    return dict(zip(["x", *(argument.name for argument in schema[1:])], values, strict=True))


def _step(operator: Any, rewrite: Rewrite) -> Callable[..., Any]:
    """The converter traces through it, and gives what it finds there the node's origin."""

    def step(*args: Any, **kwargs: Any) -> Any:
        return rewrite(**_by_name(operator, args, kwargs))

    return step
