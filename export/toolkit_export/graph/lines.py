"""Finds the line of source code behind an operation, in the stack trace that PyTorch keeps."""

import re
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise, takewhile
from pathlib import Path, PureWindowsPath
from types import FrameType

import torch
from torch.fx.experimental.proxy_tensor import get_proxy_mode

_FRAME = re.compile(r'File "([^"]+)", line (\d+), in ')
_LIBRARIES = {"torch", "coremltools", "litert_torch", "litert_converter", "onnxscript", "onnx_ir"}
_LIBRARIES |= {"onnx", "onnxruntime", "ai_edge_quantizer", "ai_edge_litert", "jax", "numpy"}


@contextmanager
def noting_line(callers: Iterable[FrameType]) -> Iterator[None]:
    """`torch.export` keeps only the lines of `forward` methods. This adds one from below them."""
    if not (mode := get_proxy_mode()) or not (caller := _below_forward(callers)):
        yield
        return
    before = next(reversed(mode.tracer.graph.nodes))
    yield
    for node in takewhile(lambda node: node is not before, reversed(mode.tracer.graph.nodes)):
        node.stack_trace = f"{node.stack_trace or ''}\n{traceback.format_stack(caller, 1)[0]}"


def _below_forward(callers: Iterable[FrameType]) -> FrameType | None:
    """The innermost function that it calls, but for those of other installed packages."""
    below: list[tuple[FrameType, str]] = []
    for frame in callers:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if frame.f_code.co_name == "forward":
            own = (
                f for f, its in below if its == package or "-packages" not in f.f_code.co_filename
            )
            return next(own, None)
        below.append((frame, package))
    return None


def with_block_lines(program: torch.export.ExportedProgram) -> torch.export.ExportedProgram:
    """A block under `no_grad` or `autocast` becomes one node with no line. It gets its first."""
    for node in program.graph.nodes:
        for operand in () if node.stack_trace else node.all_input_nodes:
            if operand.op == "get_attr":
                inner = program.graph_module.get_submodule(operand.target).graph.nodes
                node.stack_trace = next((n.stack_trace for n in inner if n.stack_trace), None)
    return program


def line_in(stack: str, ours_too: bool) -> str:
    """The innermost that is no library's."""
    for file, number in reversed(_FRAME.findall(stack)):
        if not is_a_librarys(Path(file)) and (ours_too or not is_ours(Path(file))):
            return line_name(file, number)
    return ""


def line_name(file: str, number: int | str) -> str:
    """Such as "nets/small.py:12": the same on any machine."""
    packages = takewhile(lambda folder: (folder / "__init__.py").is_file(), Path(file).parents)
    path = [*[folder.name for folder in packages][::-1], PureWindowsPath(file).name]
    return f"{'/'.join(path)}:{number}"


def is_ours(file: Path) -> bool:
    return file.is_relative_to(Path(__file__).parents[1])


def is_a_librarys(file: Path) -> bool:
    """Python's own, generated code, or that of PyTorch or a converter."""
    if file.parent == Path(traceback.__file__).parent or file.name.startswith("<"):
        return True
    pairs = pairwise(PureWindowsPath(file).parts)  # a saved program may come from either system
    return any(parent.endswith("-packages") and name in _LIBRARIES for parent, name in pairs)
