"""`toolkit export`."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from toolkit.cli.options import Json, Junit, Markdown, with_options
from toolkit.settings import ExportSettings, is_network
from toolkit_export.base.errors import ToolkitError

if TYPE_CHECKING:
    from toolkit_export.bundle.folder import Bundle


@with_options
def command(
    settings: ExportSettings,
    model: Annotated[
        str | None,
        typer.Argument(
            metavar="[MODEL]",
            help="A skin checkpoint (by default the starter), or any network: net.pt2, "
            "file.py:function, timm:NAME or hf:NAME. Loading a network runs its code.",
        ),
    ] = None,
    as_json: Json = False,
    junit: Junit = None,
    markdown: Markdown = None,
) -> None:
    """Convert a model for phones, and check it against PyTorch."""
    import toolkit

    if model and is_network(model, settings):
        export = partial(toolkit.export_network, model, settings)
    else:
        export = partial(toolkit.export_model, model, settings)
    report_on("export", export, settings.verbose, as_json, junit, markdown)


def report_on(
    command: str,
    export: Callable[[], "Bundle"],
    verbose: bool,
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
) -> None:
    """Run it, and give the reports that were asked for, even if it fails."""
    from toolkit_export.check.reports import exported
    from toolkit_export.check.reports.files import ReportFiles
    from toolkit_export.check.reports.table import print_bundle

    def give(texts: exported.Texts) -> None:
        if as_json:
            print(texts.json)
        files.write_texts(texts.junit, texts.markdown)

    files = ReportFiles(junit, markdown)
    try:
        with redirect_stdout(sys.stderr if as_json else sys.stdout):  # a user's code may print
            bundle = export()
    except (ToolkitError, OSError) as error:
        give(exported.of_error(command, error))
        raise
    if not as_json:
        print_bundle(bundle, verbose)
    give(exported.of_bundle(command, bundle))
