"""The kind of command that writes reports to files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand


class ReportingCommand(TyperCommand):
    """A mistyped option stops a command before it starts. Earlier reports go then too."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, [*args])
        except typer.Exit:  # --help
            raise
        except Exception:  # typer does not publish its class of usage errors
            from export.check.reports.files import remove_reports
            from toolkit.evaluation.report.destination import remove_report

            ctx.resilient_parsing = ctx.ignore_unknown_options = True
            given = self.make_parser(ctx).parse_args(args)[0]
            removers: dict[str, Callable[[Path], None]] = {
                "junit": remove_reports,
                "markdown": remove_reports,
                "report": remove_report,
            }
            for option, remove in removers.items():
                if isinstance(path := given.get(option), str):
                    remove(Path(path))
            raise
