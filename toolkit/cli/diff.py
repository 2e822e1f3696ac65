"""`toolkit diff`."""

from pathlib import Path
from typing import Annotated

import typer

from toolkit.cli.options import Json, Junit, Markdown, with_options
from toolkit.settings import DiffSettings


@with_options
def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The bundle that you ship.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The bundle that would replace it.")],
    settings: DiffSettings,
    as_json: Json = False,
    junit: Junit = None,
    markdown: Markdown = None,
) -> None:
    """Say how two bundles' answers, contracts, size and latency differ."""
    from toolkit.changes.comparing import diff
    from toolkit_export.check.reports.files import ReportFiles
    from toolkit_export.check.reports.table import print_tables

    files = ReportFiles(junit, markdown, settings.report)
    result = diff(old, new, settings)
    if as_json:
        print(result.as_json())
    else:
        print_tables([result.rows], [*result.remarks, result.conclusion])
    files.write_texts(result.as_junit(), result.as_markdown())
    raise typer.Exit(result.exit_code)
