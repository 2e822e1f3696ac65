"""Progress and messages go to standard error, and results to standard output."""

import os
import re
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

from rich import progress
from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

T = TypeVar("T")

WIDTH = 100  # columns that results fit in

_SECONDS_BETWEEN_LOG_LINES = 15


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def show(text: str) -> None:
    """A paragraph of results. No word is broken, nor a `command` that may be copied."""
    glued = re.sub("`.*?`", lambda command: command[0].replace(" ", "\0"), printable(text))
    indent = " " * (len(text) - len(text.lstrip(" -")))
    lines = textwrap.fill(
        glued, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    print(lines.replace("\0", " "))


def say(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=sys.stderr, flush=True)


@contextmanager
def step(description: str) -> Iterator[None]:
    """A spinner on a terminal, one line in a log."""
    if sys.stderr.isatty():
        # A descriptor of its own keeps the spinner turning while converters are silenced.
        with os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding) as terminal:
            spinner = Spinner("dots", Text(printable(description)))
            console = Console(file=terminal)
            with Live(
                spinner,
                console=console,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            ):
                yield
    else:
        say(f"{description}...")
        yield


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """A progress bar on a terminal. In a log, a line now and then; quick work prints nothing."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    if sys.stderr.isatty():
        console = Console(file=sys.stderr)
        yield from progress.track(items, description, total, console=console, transient=True)
        return
    last_line = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LOG_LINES:
            say(f"{description}: {done}" + (f" of {total}" if total else ""))
            last_line = time.monotonic()
        yield item
