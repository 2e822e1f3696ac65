"""Refuses what `torch.jit.trace` would freeze: Python's use of a value that the inputs decide."""

from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree

_TO_PYTHON = {
    *("__bool__", "__int__", "__index__", "__float__", "__complex__", "__contains__", "__array__"),
    *("item", "tolist", "numpy", "is_nonzero", "equal", "allclose"),
}
_SHAPE_ONLY = {"size", "numel", "zeros_like", "ones_like", "full_like", "empty_like"}
_SHAPE_ONLY |= {"new_zeros", "new_ones", "new_full", "new_empty"}
_SECOND_FOR_ITS_FORM = {"type_as", "expand_as", "view_as", "reshape_as", "to"}
_VIEWS = {"slice", "select", "narrow", "view"}


class FrozenValueError(Exception):
    """The file would keep the example's value for every input."""


class RefusingFrozenValues(TorchFunctionMode):
    """Sizes are tensors too while a module is traced, and those may be frozen."""

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
            if func == Tensor.data.__get__:  # type: ignore[attr-defined]
                return args[0].detach()  # the trace would lose sight of `.data`
            if getattr(func, "__name__", "") in _TO_PYTHON and any(
                isinstance(leaf, Tensor) and _follows_the_inputs(leaf)
                for leaf in pytree.tree_leaves((args, kwargs))
            ):
                raise FrozenValueError(
                    "Python reads a value that depends on the input, as an `if` or `.item()` does, "
                    "and the file would keep one answer for every input. Keep it a tensor, and "
                    "choose with `torch.where`."
                )
        return func(*args, **kwargs or {})


def _follows_the_inputs(tensor: Tensor) -> bool:
    """Walks the unfinished trace back from the tensor."""
    waiting, seen = [torch._C._get_value_trace(tensor)], set()  # type: ignore[attr-defined]
    while waiting:
        value = waiting.pop()
        if value.unique() in seen:
            continue
        seen.add(value.unique())
        maker, name = value.node(), _name(value.node())
        if maker.kind() == "prim::Param" and isinstance(value.type(), torch.TensorType):
            return True
        if name not in _SHAPE_ONLY:
            waiting += [*maker.inputs()][: 1 if name in _SECOND_FOR_ITS_FORM else None]
        waiting += _written_into(value)
    return False


def _written_into(value: Any) -> list[Any]:
    """The results of writes into it or its parts, as by `y[0] = x`."""
    found = []
    for use in value.uses():
        if use.offset == 0 and _name(use.user) in _VIEWS:
            found += _written_into(use.user.output())
        elif use.offset == 0 and _name(use.user).endswith("_"):
            found += use.user.outputs()
    return found


def _name(node: Any) -> str:
    return str(node.kind().partition("::")[2])
