"""toolkit export"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from toolkit.cli.options import AllowWebColours, FaceModel, Shades, Verbose


class TargetName(StrEnum):
    coreml = "coreml"
    tflite = "tflite"
    onnx = "onnx"
    all = "all"


def command(
    target: Annotated[list[TargetName], typer.Option(help="The format. May be repeated.")],
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="A checkpoint. Default: the starter.")
    ] = None,
    precision: Annotated[
        Literal["auto", "float32", "float16", "int8"],
        typer.Option(help="auto takes the first of int8, float16 and float32 that passes."),
    ] = "auto",
    data: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Your photos: half calibrate int8, half judge the file."),
    ] = None,
    shades: Shades = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The bundle's folder.")] = Path("bundle"),
    ios: Annotated[int, typer.Option(min=16, max=18, help="The oldest iOS, for Core ML.")] = 16,
    allow_web_colours: AllowWebColours = False,
    face_model: FaceModel = None,
    verbose: Verbose = False,
) -> None:
    """Convert a model for phones, and check it against PyTorch."""
    from export.base.console import printable
    from export.check.reports.table import print_table
    from toolkit.shipping.exporting import export_model

    bundle = export_model(
        model,
        target=[name.value for name in target],
        precision=precision,
        data=data,
        shades=shades,
        out=out,
        ios=ios,
        allow_web_colours=allow_web_colours,
        face_model=face_model,
        verbose=verbose,
    )
    files = [item for each in bundle.record.models for item in each.files.items()]
    print_table([verdict for _, file in files for verdict in file.parity])
    for name, file in files:
        chosen = precision == "auto" and (name in target or "all" in target)
        kind = f"{file.precision} (the first to pass)" if chosen else file.precision
        size = f"{file.size / 1000:.0f} KB"
        print(printable(f"{out / file.path}: {kind}, {size}, needs {file.requires}"))
        if file.finer_layers:
            print(printable(f"  {file.finer_layers}"))
