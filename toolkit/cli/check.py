"""`toolkit check`."""

from pathlib import Path
from typing import Annotated

import typer

from toolkit.cli.options import BundleFolder, FaceModel, Json, Junit, Lanes, Markdown, Targets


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
    listen: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS[:PORT]", help="With --on phone: where to listen for it."),
    ] = None,
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", help="With --on phone: how long to wait for it.")
    ] = 300,
    as_json: Json = False,
    junit: Junit = None,
    markdown: Markdown = None,
) -> None:
    """Check that a bundle's files give PyTorch's answers, and are fast enough."""
    from toolkit_export.check.reports.files import ReportFiles
    from toolkit_export.check.reports.table import print_report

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
        listen=listen,
        wait=wait,
    )
    if as_json:
        print(report.as_json())
    else:
        print_report(report)
    files.write(report)
    raise typer.Exit(report.exit_code)
