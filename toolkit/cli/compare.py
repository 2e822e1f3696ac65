"""`toolkit compare`."""

from typing import Annotated

import typer

from toolkit.cli.options import Data, Json, with_options
from toolkit.settings import AllowWebColours, FaceModel, Report, Shades, ShowFaces


@with_options
def command(
    data: Data,
    shades: Shades = None,
    folds: Annotated[int, typer.Option(help="Four networks are trained for each.")] = 5,
    recipe: Annotated[str, typer.Option(metavar="NAME", help="As for train.")] = "default",
    epochs: Annotated[int | None, typer.Option(help="For every network alike.")] = None,
    seed: Annotated[int, typer.Option(help="Decides the folds and the weights.")] = 0,
    report: Report = None,
    show_faces: ShowFaces = False,
    as_json: Json = False,
    allow_web_colours: AllowWebColours = False,
    face_model: FaceModel = None,
) -> None:
    """Cross-validate the six uncertainty methods. Run it again to resume."""
    from toolkit.evaluation.report.terminal import print_comparison, print_json
    from toolkit.studies.compare import compare

    result = compare(
        data,
        shades=shades,
        folds=folds,
        recipe=recipe,
        epochs=epochs,
        seed=seed,
        report=report,
        show_faces=show_faces,
        allow_web_colours=allow_web_colours,
        face_model=face_model,
    )
    (print_json if as_json else print_comparison)(result)
