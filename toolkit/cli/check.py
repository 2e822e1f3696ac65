"""`toolkit check`."""

import typer

from toolkit.cli.options import BundleFolder, Json, Junit, Markdown, Verbose, with_options
from toolkit.settings import SkinCheckSettings


@with_options
def command(
    bundle: BundleFolder,
    settings: SkinCheckSettings,
    verbose: Verbose = False,
    as_json: Json = False,
    junit: Junit = None,
    markdown: Markdown = None,
) -> None:
    """Check that a bundle's files give PyTorch's answers, and are fast enough."""
    from toolkit.shipping.checking import check
    from toolkit_export.check.reports.files import ReportFiles
    from toolkit_export.check.reports.table import print_report

    files = ReportFiles(junit, markdown)
    report = check(bundle, settings)
    if as_json:
        print(report.as_json())
    else:
        print_report(report, verbose)
    files.write(report)
    raise typer.Exit(report.exit_code)
