"""Rewrites a module's operations for the converters that read `torch.export`: TFLite and ONNX."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx import Node
from torch.utils import _pytree as pytree

from toolkit_export.graph.rewrites import (
    ADAPTIVE_MAXIMA,
    EXPANSIONS,
    Call,
    Rewrite,
    Rule,
    argument_names,
    stand_in,
)
from toolkit_export.graph.source import Source


def rewritten(source: Source, rules: Mapping[str, Rule]) -> nn.Module:
    """`in_contract_order()`, itself if no rule applies. Each step keeps its module and its line."""
    module = source.in_contract_order()
    try:
        traced = torch.export.export(module, source.examples()).module(check_guards=False)
    except Exception:  # the converter has further ways to trace, or else will name the cause
        return module
    changed = False
    for node in traced.graph.nodes:
        if not isinstance(node.target, torch._ops.OpOverload):
            continue
        name = node.target._schema.name.removeprefix("aten::")
        if name in EXPANSIONS:
            changed |= _leave_to_broadcasting(node)
        if name in rules and (call := _call(name, node)) and (rewrite := rules[name](call)):
            node.target, changed = _step(node.target, rewrite), True
    if not changed:
        return module
    _rename_constants(traced)
    traced.recompile()
    return traced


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


def _leave_to_broadcasting(expansion: Node) -> bool:
    """Readers that broadcast anyway, as in `x * gate.expand_as(x)`, take the small tensor."""
    small: Any = expansion.args[0]
    readers = [*expansion.users]
    for reader in readers:
        operands = [small if each is expansion else each for each in reader.all_input_nodes]
        shapes = [getattr(each.meta.get("val"), "shape", ()) for each in operands]
        pointwise = torch.Tag.pointwise in getattr(reader.target, "tags", ())
        if pointwise and torch.broadcast_shapes(*shapes) == reader.meta["val"].shape:
            reader.replace_input_with(expansion, small)
    return [*expansion.users] != readers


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
        lambda value: stand_in(value.shape, value.dtype),
        _by_name(node.target, args, kwargs),
    )
    return Call(name, node.target, arguments)


def _by_name(operator: Any, args: Any, kwargs: Any) -> dict[str, Any]:
    schema = operator._schema.arguments
    given = dict(zip((argument.name for argument in schema), args, strict=False)) | kwargs
    values = [given.get(argument.name, argument.default_value) for argument in schema]
    return dict(zip(argument_names(operator._schema), values, strict=True))


def _step(operator: Any, rewrite: Rewrite) -> Callable[..., Any]:
    """The converter traces through it, and gives what it finds there the node's origin."""

    def step(*args: Any, **kwargs: Any) -> Any:
        return rewrite(**_by_name(operator, args, kwargs))

    return step
