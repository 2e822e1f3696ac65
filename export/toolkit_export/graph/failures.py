"""Turns whatever a converter raises into a message with the operation and the user's line."""

import linecache
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.utils._python_dispatch import TorchDispatchMode

from toolkit_export.base.errors import ToolkitError, UnavailableError
from toolkit_export.base.silence import silenced
from toolkit_export.graph.layer_graph import kind
from toolkit_export.graph.lines import is_a_librarys, is_ours
from toolkit_export.graph.source import Source

_PYTHON_FRAME = re.compile(r'File "(?P<file>[^"]+)", line (?P<line>\d+), in .*\n +(?P<code>.*)')
_MLIR_FRAME = re.compile(r"(?P<file>(?:/[^/:\n]+)+):(?P<line>\d+):\d+: error: (?P<code>)")
_OPERATION = re.compile(r"\b(?:aten(?:\.|::)|(?:stable|m)hlo\.|tfl?\.)(\w+)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LONGEST_CAUSE = 300
_READS_A_VALUE = (
    "Python reads a value that depends on the input, as an `if` does, and a file holds one path "
    "for every input. Keep it a tensor, and choose with `torch.where`."
)


class ConverterError(UnavailableError):
    """A converter could not do what was asked. Another precision or target may still work."""

    @property
    def without_paths(self) -> str:
        """What a bundle may store: files by their names alone."""
        return re.sub(r"(?<![\w)\]])(?:[A-Za-z]:)?(?:[/\\][^/\\\n,:'\"]+)+[/\\]", "", str(self))


def fit_to_store(error: ToolkitError) -> str:
    return error.without_paths if isinstance(error, ConverterError) else str(error)


@contextmanager
def explained(opening: str, source: Source, verbose: bool) -> Iterator[None]:
    """Silences the block, and raises ConverterError for what goes wrong in it."""
    try:
        with silenced(verbose):
            yield
    except (ToolkitError, OSError):
        raise
    except Exception as error:  # the converters raise every kind
        if verbose:
            traceback.print_exc()
        raise ConverterError(_message(opening, error, source)) from error


def _message(opening: str, error: BaseException, source: Source) -> str:
    causes = [error]
    while (cause := causes[-1].__cause__) and cause not in causes:
        causes.append(cause)
    operation, place = _culprit(causes)
    if operation:
        place = _called_at(operation, source, place) or place or _recorded_place(operation, source)
    text = _COLOUR.sub("", str(causes[-1])).strip().partition("\n")[0][:_LONGEST_CAUSE]
    lines = [opening + (f" at the operation `{operation}`." if operation else ".")]
    lines += [f"  {place}"] if place else []
    advice = "Write that step with other operations, or run" if place else "Run"
    if "fft" in operation:
        advice = "Multiply by sine and cosine matrices instead, or use --target onnx, or run"
    if isinstance(causes[-1], GuardOnDataDependentSymNode):
        return "\n".join([*lines, _READS_A_VALUE])
    lines += [f"  {type(causes[-1]).__name__}: {text}"]
    return "\n".join([*lines, f"{advice} again with --verbose for the converter's log."])


def _culprit(causes: list[BaseException]) -> tuple[str, str]:
    """The converters' errors seldom say which node they were at, but their frames hold it."""
    frames = [frame for cause in causes for frame, _ in traceback.walk_tb(cause.__traceback__)]
    texts = ["".join(traceback.format_exception(cause, chain=False)) for cause in causes[::-1]]
    raised_in = next(filter(None, map(_users_line, texts)), "")
    named = next(filter(None, (_OPERATION.search(str(cause)) for cause in causes[::-1])), None)
    values = [frame.f_locals for frame in reversed(frames)]
    for node in (each.get("node", each.get("n")) for each in values):
        if isinstance(node, Node) and isinstance(node.target, torch._ops.OpOverload):
            return kind(node), _users_line(node.stack_trace or "") or raised_in
        if node is not None and hasattr(node, "kwinputs"):  # coremltools' own
            return node.kind.partition(".")[0], _users_line(node.meta["stack_trace"])
    located = map(_place, _MLIR_FRAME.finditer(str(causes[-1])))
    return named[1] if named else "", raised_in or next(filter(None, located), "")


def _called_at(operation: str, source: Source, within: str) -> str:
    """The user's innermost line that calls it in a run, which may show more than a capture."""
    places = []

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            if _is_named(func.__name__.partition(".")[0], operation):
                stack = traceback.format_stack()
                places.append([line for line in map(_users_line, stack[depth:]) if line])
            return func(*args, **kwargs or {})

    depth = len(traceback.extract_stack())
    watching = Watching()  # type: ignore[no-untyped-call]
    with suppress(Exception), torch.no_grad(), watching:  # the module may be what failed
        source.module(*source.examples())
    return next((lines[-1] for lines in places if lines and (not within or within in lines)), "")


def _is_named(name: str, operation: str) -> bool:
    """A decomposition may have dropped a prefix, as from `special_zeta`."""
    return f"_{name.strip('_')}".endswith(f"_{operation}")


def _recorded_place(operation: str, source: Source) -> str:
    """A module from `torch.export` runs no code of the user's, but remembers where it came from."""
    graphs = (getattr(module, "graph", None) for module in source.module.modules())
    nodes = (n for graph in graphs if isinstance(graph, torch.fx.Graph) for n in graph.nodes)
    places = (_users_line(n.stack_trace or "") for n in nodes if _is_named(kind(n), operation))
    return next(filter(None, places), "")


def _users_line(stack: str) -> str:
    return next(filter(None, map(_place, reversed([*_PYTHON_FRAME.finditer(stack)]))), "")


def _place(frame: re.Match[str]) -> str:
    file = Path(frame["file"])
    if is_ours(file) or is_a_librarys(file):
        return ""
    code = frame["code"].strip() or linecache.getline(str(file), int(frame["line"])).strip()
    return f"{file}, line {frame['line']}" + (f": {code}" if code else "")
