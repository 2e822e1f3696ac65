"""The kind of command that writes reports to files."""

import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

import typer
from typer.core import TyperCommand


class ReportingCommand(TyperCommand):
    """A mistyped option stops a command before it starts. Earlier reports go then too."""

    def invoke(self, ctx: Any) -> Any:
        """Its reports and its exit code do not depend on a reader, such as `head`, staying."""
        out: Any = _Unread(sys.stdout)
        err: Any = _Unread(sys.stderr)
        with redirect_stdout(out), redirect_stderr(err):
            return super().invoke(ctx)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, [*args])
        except typer.Exit:  # --help
            raise
        except Exception:  # typer does not publish its class of usage errors
            from toolkit_export.check.reports.files import REPORT as SUMMARY

            from toolkit.evaluation.report.destination import REPORT as PAGE

            ctx.resilient_parsing = ctx.ignore_unknown_options = True
            given = self.make_parser(ctx).parse_args(args)[0]
            for option, kind in ("junit", SUMMARY), ("markdown", SUMMARY), ("report", PAGE):
                if isinstance(path := given.get(option), str):
                    kind.remove(Path(path))
            raise


class _Unread:
    """A stream that discards what it is given once its reader has gone."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Any, *arguments: str) -> None:
        try:
            action(*arguments)
        except BrokenPipeError:
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
