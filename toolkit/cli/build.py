"""`toolkit build`."""

from pathlib import Path
from typing import Annotated

import typer

from toolkit.cli.export import report_on
from toolkit.cli.options import Json, Junit, Markdown, with_options
from toolkit.settings import BuildSettings


@with_options
def command(
    settings: BuildSettings,
    file: Annotated[
        Path, typer.Argument(metavar="[FILE]", help="The project. Loading its networks runs code.")
    ] = Path("toolkit.toml"),
    as_json: Json = False,
    junit: Junit = None,
    markdown: Markdown = None,
) -> None:
    """Export all the models of a toolkit.toml into one bundle, with one SDK."""
    import toolkit

    report_on(
        "build", lambda: toolkit.build(file, settings), settings.verbose, as_json, junit, markdown
    )
