"""The kind of command that writes reports to files."""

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
            from export.check.reports.files import REPORT as SUMMARY
            from toolkit.evaluation.report.destination import REPORT as PAGE

            ctx.resilient_parsing = ctx.ignore_unknown_options = True
            given = self.make_parser(ctx).parse_args(args)[0]
            for option, kind in ("junit", SUMMARY), ("markdown", SUMMARY), ("report", PAGE):
                if isinstance(path := given.get(option), str):
                    kind.remove(Path(path))
            raise
