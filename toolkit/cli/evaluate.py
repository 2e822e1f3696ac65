"""`toolkit evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from toolkit.cli.options import AllowWebColours, FaceModel, Json, Report, Shades, ShowFaces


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
        Path | None,
        typer.Option(metavar="OLD", help="Show what changes from this checkpoint or bundle."),
    ] = None,
    against_model: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="The checkpoint that OLD came from.")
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
    report: Report = None,
    show_faces: ShowFaces = False,
    as_json: Json = False,
    allow_web_colours: AllowWebColours = False,
    face_model: FaceModel = None,
) -> None:
    """Measure a model's accuracy, uncertainty and consistency on people whom it has never seen."""
    from export.base.console import say
    from export.bundle.verdict import EXIT_CODES, worst_status
    from toolkit.evaluation.evaluate import evaluate
    from toolkit.evaluation.report.terminal import print_evaluation, print_json

    result = evaluate(
        model,
        data=data,
        shades=shades,
        checkpoint=checkpoint,
        against=against,
        against_checkpoint=against_model,
        max_error=max_error,
        max_band_gap=max_band_gap,
        min_coverage=min_coverage,
        max_repeat=max_repeat,
        report=report,
        show_faces=show_faces,
        allow_web_colours=allow_web_colours,
        face_model=face_model,
    )
    (print_json if as_json else print_evaluation)(result)
    if missed := [str(gate) for gate in result.gates if gate.status != "passed"]:
        say("Error: " + "\n".join(missed))
    raise typer.Exit(EXIT_CODES[worst_status(result.gates)])
