"""`toolkit evaluate`."""

from pathlib import Path
from typing import Annotated

import typer
from toolkit_export.base.errors import InputError

from toolkit.cli.options import (
    AllowWebColours,
    FaceModel,
    Json,
    Junit,
    Markdown,
    Report,
    Shades,
    ShowFaces,
)


def command(
    data: Annotated[
        Path,
        typer.Option(metavar="CSV", help="A manifest: image, person and, if measured, L, a, b."),
    ],
    model: Annotated[
        Path | None,
        typer.Argument(
            metavar="[MODEL|BUNDLE]",
            help="A checkpoint, a bundle or a model file in one. Default: the starter model.",
        ),
    ] = None,
    shades: Shades = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="The checkpoint that BUNDLE came from."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="OLD", help="Compare with starter, a checkpoint or a bundle."),
    ] = None,
    against_model: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="The checkpoint that OLD came from.")
    ] = None,
    no_worse_than: Annotated[
        float | None,
        typer.Option(metavar="DELTA_E", help="Fail unless shown to be at most this much worse."),
    ] = None,
    max_error: Annotated[
        float | None, typer.Option(metavar="DELTA_E", help="Fail above this mean error.")
    ] = None,
    max_band_gap: Annotated[
        float | None,
        typer.Option(metavar="DELTA_E", help="Fail if two bands' mean errors differ by more."),
    ] = None,
    min_coverage: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Fail if the 90% ellipsoid holds less, such as 0.85."),
    ] = None,
    max_repeat: Annotated[
        float | None,
        typer.Option(
            metavar="DELTA_E", help="Fail if one person's photos differ by more, on average."
        ),
    ] = None,
    studio: Annotated[
        bool, typer.Option("--studio", help="All photos share one light and exposure.")
    ] = False,
    report: Report = None,
    show_faces: ShowFaces = False,
    as_json: Json = False,
    junit: Junit = None,
    markdown: Markdown = None,
    allow_web_colours: AllowWebColours = False,
    face_model: FaceModel = None,
) -> None:
    """Measure a model's accuracy, uncertainty and consistency on people whom it has never seen."""
    from toolkit_export.base.console import say
    from toolkit_export.bundle.verdict import EXIT_CODES, worst_status
    from toolkit_export.check.reports.files import ReportFiles

    from toolkit.evaluation.evaluate import evaluate
    from toolkit.evaluation.report import ci
    from toolkit.evaluation.report.destination import REPORT
    from toolkit.evaluation.report.terminal import print_evaluation, print_json

    REPORT.remove(report)
    files = ReportFiles(junit, markdown)
    if report and report.resolve() in [path.resolve() for path in (junit, markdown) if path]:
        raise InputError(f"--report and another option both name {report}. Give each its own.")
    result = evaluate(
        model,
        data=data,
        shades=shades,
        checkpoint=checkpoint,
        against=against,
        against_checkpoint=against_model,
        no_worse_than=no_worse_than,
        max_error=max_error,
        max_band_gap=max_band_gap,
        min_coverage=min_coverage,
        max_repeat=max_repeat,
        studio=studio,
        report=report,
        show_faces=show_faces,
        allow_web_colours=allow_web_colours,
        face_model=face_model,
    )
    (print_json if as_json else print_evaluation)(result)
    files.write_texts(ci.as_junit(result), ci.as_markdown(result))
    if missed := [str(gate) for gate in result.gates if gate.status != "passed"]:
        say("Error: " + "\n".join(missed))
    raise typer.Exit(EXIT_CODES[worst_status(result.gates)])
