"""Finds the line of source code behind an operation, in the stack trace that PyTorch keeps."""

import re
import traceback
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path, PureWindowsPath

_FRAME = re.compile(r'File "([^"]+)", line (\d+), in ')
_LIBRARIES = {"torch", "coremltools", "litert_torch", "litert_converter", "onnxscript", "onnx_ir"}
_LIBRARIES |= {"onnx", "onnxruntime", "ai_edge_quantizer", "ai_edge_litert", "jax", "numpy"}


def line_in(stack: str, ours_too: bool) -> str:
    """The innermost that is no library's, as "nets/small.py:12": the same on any machine."""
    for file, number in reversed(_FRAME.findall(stack)):
        if not is_a_librarys(Path(file)) and (ours_too or not is_ours(Path(file))):
            return f"{_from_its_package(file)}:{number}"
    return ""


def is_ours(file: Path) -> bool:
    return file.is_relative_to(Path(__file__).parents[1])


def is_a_librarys(file: Path) -> bool:
    """Python's own, generated code, or that of PyTorch or a converter."""
    if file.parent == Path(traceback.__file__).parent or file.name.startswith("<"):
        return True
    pairs = pairwise(PureWindowsPath(file).parts)  # a saved program may come from either system
    return any(parent.endswith("-packages") and name in _LIBRARIES for parent, name in pairs)


@cache
def _from_its_package(file: str) -> str:
    packages = takewhile(lambda folder: (folder / "__init__.py").is_file(), Path(file).parents)
    return "/".join([*[folder.name for folder in packages][::-1], PureWindowsPath(file).name])
