"""`toolkit check`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from toolkit.cli.options import BundleFolder, FaceModel, Json, Lanes, Targets


class Command(TyperCommand):
    """A mistyped option stops the check before `command` starts. Earlier reports go then too."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, [*args])
        except typer.Exit:  # --help
            raise
        except Exception:  # typer does not publish its class of usage errors
            from export.reports.files import remove_reports

            ctx.resilient_parsing = ctx.ignore_unknown_options = True
            given = self.make_parser(ctx).parse_args(args)[0]
            paths = (given.get(option) for option in ("junit", "markdown"))
            remove_reports(*(Path(path) for path in paths if isinstance(path, str)))
            raise


def command(
    bundle: BundleFolder,
    on: Lanes = None,
    target: Targets = None,
    results: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Judge results made elsewhere, such as on a phone."),
    ] = None,
    cases: Annotated[
        int | None, typer.Option(metavar="N", help="Judge only this many, for a quicker look.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Judge on these photos instead.")
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="With --data: the bundle's checkpoint."),
    ] = None,
    face_model: FaceModel = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="BUNDLE", help="Fail if slower than this earlier bundle.")
    ] = None,
    max_slowdown: Annotated[
        float, typer.Option(metavar="PERCENT", help="How much slower than the baseline may pass.")
    ] = 10.0,
    max_latency_ms: Annotated[
        float | None, typer.Option(metavar="MS", help="Fail if a median latency is above this.")
    ] = None,
    as_json: Json = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a pull-request summary.")
    ] = None,
) -> None:
    """Check that a bundle's files give PyTorch's answers, and are fast enough."""
    from export.reports.files import ReportFiles
    from export.reports.table import print_report
    from toolkit.shipping.checking import check

    files = ReportFiles(junit, markdown)
    report = check(
        bundle,
        on=on or (),
        targets=target or (),
        results=results or (),
        cases=cases,
        data=data,
        model=model,
        face_model=face_model,
        baseline=baseline,
        max_slowdown=max_slowdown,
        max_latency_ms=max_latency_ms,
    )
    if as_json:
        print(report.as_json())
    else:
        print_report(report)
    files.write(report)
    raise typer.Exit(report.exit_code)
