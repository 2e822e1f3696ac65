"""The kind of command that writes reports to files."""

import os
import sys
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

import typer
from typer.core import TyperCommand


class ReportingCommand(TyperCommand):
    """Earlier reports go first, even if a mistyped option then stops the command."""

    def invoke(self, ctx: Any) -> Any:
        """Its reports and its exit code do not depend on a reader, such as `head`, staying."""
        _remove_reports(ctx.params)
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
            ctx.resilient_parsing = ctx.ignore_unknown_options = True
            _remove_reports(self.make_parser(ctx).parse_args(args)[0])
            raise


def _remove_reports(given: Mapping[str, object]) -> None:
    from toolkit.evaluation.report.page_file import REPORT as PAGE
    from toolkit_export.check.reports.files import REPORT as SUMMARY

    for option, kind in ("junit", SUMMARY), ("markdown", SUMMARY), ("report", PAGE):
        if isinstance(path := given.get(option), str | Path):
            kind.remove(Path(path))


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
