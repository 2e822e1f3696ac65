"""`toolkit train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from toolkit.cli.options import Data, with_options
from toolkit.settings import FaceModel


@with_options
def command(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The checkpoint to write.")],
    unlabelled: Annotated[
        Path | None,
        typer.Option(
            metavar="CSV", help="More photos, without readings, to learn steadiness from."
        ),
    ] = None,
    unlabelled_lightness: Annotated[
        float | None,
        typer.Option(
            metavar="L", help="Their people's mean L*, if --data's photos are unlike them."
        ),
    ] = None,
    method: Annotated[
        Literal["euler", "isotropic", "cholesky", "dropout", "sampling-free", "none"],
        typer.Option(help="How uncertainty is estimated. Only euler can be exported."),
    ] = "euler",
    recipe: Annotated[
        str, typer.Option(metavar="NAME", help="default, or paper: its trunk and its settings.")
    ] = "default",
    epochs: Annotated[int | None, typer.Option(help="Instead of the recipe's.")] = None,
    batch_size: Annotated[
        int | None, typer.Option(help="Instead of the recipe's; shared among all processes.")
    ] = None,
    learning_rate: Annotated[float | None, typer.Option(help="Instead of the recipe's.")] = None,
    flag_rate: Annotated[
        float, typer.Option(help="The share of photos to flag as uncertain.")
    ] = 0.2,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Also learn a confidence in the skin-tone band.")
    ] = False,
    init: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Fine-tune this checkpoint, or 'starter'.")
    ] = None,
    cross_validate: Annotated[
        bool | None,
        typer.Option(
            "--cross-validate/--no-cross-validate",
            help="With --init: let everybody train, calibrate and test. Default: up to 300 people.",
        ),
    ] = None,
    up_to: Annotated[
        Literal["recalibrate", "affine", "head", "everything"],
        typer.Option(help="With --init: the largest change that cross-validation may try."),
    ] = "everything",
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with an interrupted run, if there is one.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the checkpoint that is at --out.")
    ] = False,
    seed: Annotated[int, typer.Option(help="Decides the split and the weights.")] = 0,
    face_model: FaceModel = None,
) -> None:
    """Train a model on your photos, then calibrate and test it on other people."""
    from toolkit_export.base.console import printable
    from toolkit_export.base.errors import GateError

    from toolkit.cli.tuning_text import print_tuning
    from toolkit.studies.train import train

    model = train(
        data,
        out,
        unlabelled=unlabelled,
        unlabelled_lightness=unlabelled_lightness,
        method=method,
        recipe=recipe,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        flag_rate=flag_rate,
        confidence=confidence,
        init=init,
        cross_validate=cross_validate,
        up_to=up_to,
        resume=resume,
        overwrite=overwrite,
        seed=seed,
        face_model=face_model,
    )
    if model is None or model.info.metrics is None:
        return
    scores = model.info.metrics.overall
    print(f"Wrote {printable(str(out))}")
    if tuning := model.info.tuning:
        print_tuning(tuning)
    print(f"On {scores.people} test people ({scores.photos} photos), with 95% intervals:")
    print(f"  mean ΔE            {scores.delta_e:.2f}")
    if scores.coverage_90 and scores.flagged:
        print(f"  in 90% ellipsoid   {scores.coverage_90:.0%}")
        print(f"  flagged uncertain  {scores.flagged:.0%}")
    if skill := model.info.skill:
        print(f"  a constant's ΔE    {skill.constant_error:.2f}")
        if skill.fault:
            raise GateError(
                f"{out} was written, but is not shown to beat a constant colour (see above), so "
                "`toolkit export` will refuse it."
            )
    if tuning and tuning.fault:
        raise GateError(f"{out} was written, but errs more than {init} (see above).")
