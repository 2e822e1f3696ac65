"""Digests all that decides what a loaded network computes, wherever its code or weights came from.

A phone's graph has no branch that its input decides, so the operations of one run are that graph.
They show a change in any file, global or environment variable that `forward` leans on.
"""

import hashlib
import sys
from collections.abc import Mapping
from dataclasses import is_dataclass
from types import CodeType, FrameType, SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch._subclasses import FakeTensor
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.weak import WeakIdKeyDictionary

from toolkit_export.base.batches import Named, as_input
from toolkit_export.graph.lines import line_name
from toolkit_export.networks.network import NOT_THE_USERS, Network, users_code
from toolkit_export.pipeline import Exportable

_PLAIN = (
    *(bool, int, float, complex, str, bytes, type(None), np.generic, slice, range),
    *(torch.dtype, torch.device, torch.layout, torch.memory_format),
)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def state_of(network: Network) -> str:
    """What it says of itself, and every module's name, weights and other attributes."""
    modules = () if network.sha256 else network.module.named_modules(remove_duplicate=False)
    with users_code("Reading the network's attributes"):
        state = [
            (name, {key: value for key, value in vars(module).items() if "_hooks" not in key})
            for name, module in modules  # hooks are numbered by the process, and show in the trace
        ]
        return digest(_described((vars(network), state), {}))


def first_arguments(network: Network, model: Exportable) -> Named:
    """What the network itself is given for the first reference case, by position or keyword."""
    seen: Named = {}

    def note(_: Any, args: Any, kwargs: Any) -> None:
        seen.update({str(key): x.numpy().copy() for key, x in (*enumerate(args), *kwargs.items())})

    assert isinstance(model.cases, Mapping)
    case = [
        torch.tensor(as_input(t.name, model.cases[t.name][:1], t.dtype == "int32"))
        for t in model.contract.inputs
    ]
    with network.module.register_forward_pre_hook(note, with_kwargs=True), torch.no_grad():
        model.module(*case)
    return seen


def trace_of(network: Network, arguments: Named, lines: list[str] | None = None) -> str:
    """One run's operations, constants and results, and the user's code that ran.

    That code's `lines` are listed. A comment moves them, and leaves their order and the digest.
    """

    def run() -> Any:
        given = {key: torch.tensor(values) for key, values in arguments.items()}
        args = [given.pop(key) for key in arguments if key.isdecimal()]
        return network.module(*args, **given)

    trace, profiler = _Trace(), sys.getprofile()
    try:
        with torch.no_grad():
            run()  # a first run may fill the network's own caches
            sys.setprofile(trace.note_call)
            with trace:
                result = run()
    except Exception:  # today's code refuses an earlier one's arguments; preparing finds its own
        return digest(np.random.default_rng().bytes(16))
    finally:
        sys.setprofile(profiler)
    if lines is not None:
        lines += trace.lines
    return digest(trace.steps, _described(result, trace.made), _described(result, {}))


class _Trace(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.steps: list[object] = []
        self.made: Any = WeakIdKeyDictionary()  # each result, by its step and its place there
        self.lines: dict[str, int] = {}  # as a bundle names them, to their positions

    def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.steps.append((str(func), _described((args, kwargs), self.made)))
        result = func(*args, **kwargs or {})
        for place, leaf in enumerate(pytree.tree_leaves(result)):
            if isinstance(leaf, Tensor):
                self.made[leaf] = len(self.steps), place
        return result

    def note_call(self, frame: FrameType, event: str, _: Any) -> None:
        """Code counts too, since what it does outside PyTorch is in no operation."""
        code = frame.f_code
        if event == "call" and not code.co_filename.startswith(NOT_THE_USERS):
            named = [frame.f_globals.get(name) for name in code.co_names]
            values = [each for each in (*named, *frame.f_locals.values()) if type(each) in _PLAIN]
            file = line_name(code.co_filename, "")
            names = (f"{file}{line}" for *_, line in code.co_lines() if line)
            positions = [self.lines.setdefault(name, len(self.lines)) for name in names]
            self.steps.append(_described((code, values, positions), {}))


def _described(value: Any, known: Any) -> object:
    """The same in any process. Other objects count only by their type, and by what they do."""
    if isinstance(value, Tensor) and not isinstance(value, FakeTensor):
        if value in known:
            return known[value]
        flat = (
            value.detach().cpu().to_dense().flatten().clone(memory_format=torch.contiguous_format)
        )
        return (
            value.dtype,
            value.shape,
            hashlib.sha256(flat.view(torch.uint8).numpy().data).digest(),
        )
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _described(value.co_consts, known)
    if isinstance(value, Mapping):
        return [_described(item, known) for item in value.items()]
    if isinstance(value, list | tuple):
        return getattr(value, "_fields", ()), [_described(each, known) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(_described(each, known)) for each in value)
    if isinstance(value, SimpleNamespace) or (is_dataclass(value) and not isinstance(value, type)):
        names = getattr(value, "__dataclass_fields__", None) or vars(value)
        return _described({name: getattr(value, name, None) for name in names}, known)
    return repr(value) if isinstance(value, _PLAIN) else type(value).__qualname__
