"""Keeps converters' and runtimes' logs off the terminal."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

# Descriptors belong to the process, so the first block to open moves them and the last restores.
_OPEN_BLOCKS: list[ExitStack] = []  # each holds the first one's way back
_LOCK = threading.Lock()


@contextmanager
def silenced(verbose: bool = False) -> Iterator[None]:
    """Discard all that is written to descriptors 1 and 2, or with `verbose` send both to 2.

    Native code in the converters writes there directly, past every logging switch. Import them
    inside the block. Blocks may overlap, on any threads: the first one's `verbose` holds for all.
    """
    with _LOCK:
        _OPEN_BLOCKS.append(_OPEN_BLOCKS[0] if _OPEN_BLOCKS else _redirect(verbose))
    try:
        yield
    finally:
        with _LOCK:
            undo = _OPEN_BLOCKS.pop()
            if not _OPEN_BLOCKS:
                undo.close()


def _redirect(verbose: bool) -> ExitStack:
    _flush()
    with ExitStack() as undo, Path(os.devnull).open("wb") as nowhere:
        for descriptor in (1,) if verbose else (1, 2):
            original = os.dup(descriptor)
            undo.callback(os.close, original)
            undo.callback(os.dup2, original, descriptor)
            os.dup2(2 if verbose else nowhere.fileno(), descriptor)
        if sys.platform == "win32":
            # In a console, Python's own streams use calls that fail on any other kind of file.
            # These stay open, since a library that is imported in the block may keep them.
            for descriptor, redirect in (1, redirect_stdout), (2, redirect_stderr):
                stream = os.fdopen(descriptor, "w", 1, "utf-8", "backslashreplace", closefd=False)
                undo.enter_context(redirect(stream))
        undo.callback(_flush)
        return undo.pop_all()


def _flush() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
