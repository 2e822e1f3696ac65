"""Captures a module as one graph, from which all converters and the ranking of layers start.

Python may read weights and sizes, as in `if self.enabled:`. `torch.export` knows no values, so a
real run notes what each such read gives, and the capture is told the same.
"""

import sys
import traceback
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from types import FrameType
from typing import Any

import torch
from torch import Tensor, nn
from torch.multiprocessing.reductions import StorageWeakRef
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from toolkit_export.contract import Contract
from toolkit_export.graph.lines import noting_line, with_block_lines

_TO_PYTHON = {
    *("__bool__", "__int__", "__index__", "__float__", "__contains__", "__array__"),
    *("item", "tolist", "numpy", "is_nonzero", "equal", "allclose"),
}


def capture(
    module: nn.Module, contract: Contract, examples: tuple[Tensor, ...]
) -> torch.export.ExportedProgram:
    """It gives a tuple of outputs, each (1, *shape), and has `module` as its submodule `model`."""
    inputs = tuple(example.clone() for example in examples)
    reads = _Reads(_Influence(inputs))
    with torch.no_grad(), torch.compiler.set_stance("force_eager"):
        with reads.influence, reads:
            module(*inputs)
        reads.noting = False
        try:
            ordered = _Ordered(module, contract, reads).eval()
            return with_block_lines(torch.export.export(ordered, examples))
        except Exception:
            with suppress(Exception):  # Dynamo follows NumPy and `float(x)`, but explains less
                plain = _Ordered(module, contract, nullcontext()).eval()
                return torch.export.export(plain, examples, strict=True)
            raise


class _Ordered(nn.Module):
    def __init__(self, model: nn.Module, contract: Contract, reads: Any) -> None:
        super().__init__()
        self.model, self.outputs, self.reads = model, contract.outputs, reads

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        with self.reads:
            results, ordered = self.model(*inputs), []
        for tensor in self.outputs:  # a step that changes nothing would still be converted
            values, shape = results[tensor.name], (1, *tensor.shape)
            values = values if values.shape == shape else values.reshape(shape)
            dtype = getattr(torch, tensor.dtype)
            ordered.append(values if values.dtype == dtype else values.to(dtype))
        return tuple(ordered)


class _Influence(TorchDispatchMode):
    """Follows the inputs' values by the memory that they reach, and so into views and out."""

    def __init__(self, inputs: Sequence[Tensor]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._reached = _memory(inputs)

    def reaches(self, values: Any) -> bool:
        return not self._reached.isdisjoint(_memory(values))

    def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, name = func(*args, **kwargs or {}), func.overloadpacket.__name__
        takes_only_a_shape = name.endswith("_like") or name.startswith("new_")
        if not takes_only_a_shape and self.reaches((args, kwargs)):
            self._reached |= _memory(result)
        return result


class _Reads(TorchFunctionMode):
    """A read that the inputs decide is left to `torch.export`, which never freezes it."""

    def __init__(self, influence: _Influence) -> None:
        self.influence, self.noting = influence, True
        self._answers: dict[Any, deque[Any]] = defaultdict(deque)  # by the place in the code

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func == Tensor.data.__get__:  # type: ignore[attr-defined]
            return args[0].detach()  # the capture would lose sight of `.data`
        if getattr(func, "__name__", "") not in _TO_PYTHON:
            with noting_line([*_frames()]):
                return func(*args, **kwargs or {})
        answers = self._answers[_callers()]
        if not self.noting and answers and (answer := answers.popleft()) is not None:
            return answer
        answer = func(*args, **kwargs or {})
        if self.noting:
            answers.append(None if self.influence.reaches((args, kwargs)) else answer)
        return answer


def _callers() -> tuple[tuple[Any, int], ...]:
    return tuple((frame.f_code, frame.f_lasti) for frame in _frames())


def _frames() -> Iterator[FrameType]:
    """Where a call is, and each call on the way to it, leaving out PyTorch's and this file's."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_code in _STARTS:
            return
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package != "torch" and frame.f_globals is not globals():
            yield frame


_STARTS = capture.__code__, _Ordered.forward.__code__


def _memory(values: Any) -> set[StorageWeakRef]:
    tensors = (leaf for leaf in pytree.tree_leaves(values) if isinstance(leaf, Tensor))
    return {StorageWeakRef(tensor.untyped_storage()) for tensor in tensors}
