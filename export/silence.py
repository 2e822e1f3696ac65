"""Keeps converters' and runtimes' logs off the terminal."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def silenced(verbose: bool = False) -> Iterator[None]:
    """Discard all that is written to descriptors 1 and 2, or with `verbose` send both to 2.

    Native code in the converters writes there directly, past every logging switch. Import them
    inside the block.
    """
    _flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with Path(os.devnull).open("wb") as nowhere:
            for descriptor in saved:
                os.dup2(saved[2] if verbose else nowhere.fileno(), descriptor)
        yield
    finally:
        _flush()
        for descriptor, original in saved.items():
            os.dup2(original, descriptor)
            os.close(original)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
