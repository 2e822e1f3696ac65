"""LiteRT's profiler. The wheel holds it in its C library, and has no Python interface to it."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import ai_edge_litert

from toolkit_export.base.batches import Named, as_input
from toolkit_export.formats.steps import inferences

_CPU, _FOR_WRITING, _INT32 = 1, 1, 2
_OPERATOR, _DELEGATED = 2, 8  # of LiteRtProfilerEventType
_SIGNATURE = c_size_t(0)
_KEEP = ctypes.CFUNCTYPE(None, c_void_p)(lambda _: None)  # Python owns an option's text


class Event(NamedTuple):
    name: str  # of XNNPACK's kernel, or of the operator
    operator: int | None  # its position; XNNPACK does not tell which one a kernel computes
    microseconds: int


class _ProfiledEventData(ctypes.Structure):
    _fields_ = (
        ("tag", c_char_p),
        ("type", c_int),
        ("start_us", c_uint64),
        ("elapsed_us", c_uint64),
        ("memory", c_size_t * 6),
        ("node", c_uint64),
        ("subgraph", c_uint64),
        ("source", c_int),
    )


def events(path: Path, case: Named, threads: int, seconds: float) -> list[list[Event]]:
    """Those of each inference. A loop or a branch is one event."""
    content = path.read_bytes()
    texts = {
        b"runtime_options_string": b"enable_profiling = true\n",
        b"xnnpack": f"num_threads = {threads}\n".encode(),
    }
    with ExitStack() as stack:
        own = stack.enter_context
        environment = own(_created("Environment", "", 0, None))
        model = own(_created("Model", "FromBuffer", environment, content, c_size_t(len(content))))
        options = own(_created("Options", ""))
        _call("SetOptionsHardwareAccelerators", options, _CPU)
        for name, text in texts.items():
            _call("AddOpaqueOptions", options, _get("CreateOpaqueOptions", name, text, _KEEP))
        compiled = own(_created("CompiledModel", "", environment, model, options))
        signature = _get("GetModelSignature", model, _SIGNATURE)
        buffers: list[Any] = []
        for side in "Input", "Output":
            count = _get(f"GetNumSignature{side}s", signature, kind=c_size_t)
            buffers += [count, (c_void_p * count.value)()]
            for index in map(c_size_t, range(count.value)):
                tensor = _get(f"GetSignature{side}TensorByIndex", signature, index)
                typed = _get("GetRankedTensorType", tensor, kind=c_int * 64)  # it starts with dtype
                needs = _get(
                    f"GetCompiledModel{side}BufferRequirements", compiled, _SIGNATURE, index
                )
                buffers[-1][index.value] = buffer = _get(
                    "CreateManagedTensorBufferFromRequirements", environment, typed, needs
                )
                stack.callback(_library().LiteRtDestroyTensorBuffer, buffer)
                if side == "Input":
                    key = _get("GetSignatureInputName", signature, index, kind=c_char_p).value
                    values = as_input(key.decode(), case[key.decode()], typed[0] == _INT32)
                    _write(buffer, values.tobytes())
        profiler, runs = _get("CompiledModelGetProfiler", compiled), []
        for _ in inferences(seconds):
            _call("StartProfiler", profiler)  # which forgets the inference before
            _call("RunCompiledModel", compiled, _SIGNATURE, *buffers)
            runs.append(_read(profiler))
        return runs


def _write(buffer: c_void_p, content: bytes) -> None:
    if len(content) != _get("GetTensorBufferPackedSize", buffer, kind=c_size_t).value:
        raise RuntimeError("the reference cases do not have the size of its input")
    memory = c_void_p()
    _call("LockTensorBuffer", buffer, byref(memory), _FOR_WRITING)
    ctypes.memmove(memory, content, len(content))
    _call("UnlockTensorBuffer", buffer)


def _read(profiler: c_void_p) -> list[Event]:
    count = _get("GetNumProfilerEvents", profiler, kind=c_int)
    return [
        Event(event.tag.decode(), event.node if event.type == _OPERATOR else None, event.elapsed_us)
        for event in _get(
            "GetProfilerEvents", profiler, count, kind=_ProfiledEventData * count.value
        )
        if event.type in (_OPERATOR, _DELEGATED) and event.subgraph == 0
    ]


@contextmanager
def _created(what: str, how: str, *arguments: Any) -> Iterator[c_void_p]:
    handle = _get(f"Create{what}{how}", *arguments)
    try:
        yield handle
    finally:
        _library()[f"LiteRtDestroy{what}"](handle)


def _get(function: str, *arguments: Any, kind: Any = c_void_p) -> Any:
    """Calls a function that writes its result through its last argument."""
    result = kind()
    _call(function, *arguments, byref(result))
    return result


def _call(function: str, *arguments: Any) -> None:
    if status := _library()[f"LiteRt{function}"](*arguments):
        raise RuntimeError(f"LiteRt{function} gave the status {status}")


@cache
def _library() -> ctypes.CDLL:
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    return ctypes.CDLL(str(Path(ai_edge_litert.__file__).with_name(f"libLiteRt.{suffix}")))
