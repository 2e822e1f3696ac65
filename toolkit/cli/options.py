"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer
from toolkit_export.formats import TARGETS

Shades = Annotated[
    Path | None,
    typer.Option("--shades", metavar="CSV", help="A shade catalogue: name, L, a, b."),
]
AllowWebColours = Annotated[
    bool,
    typer.Option(
        "--allow-web-colours",
        help="Rank a catalogue of hex colours, although it is not on an instrument's scale.",
    ),
]
FaceModel = Annotated[
    Path | None,
    typer.Option("--face-model", metavar="FILE", help="A YuNet file to find faces with."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Verbose = Annotated[
    bool, typer.Option("--verbose", help="Show the converters' and runtimes' logs.")
]
BundleFolder = Annotated[
    Path, typer.Argument(metavar="BUNDLE", help="The folder that `toolkit export` wrote.")
]
Lanes = Annotated[
    list[str] | None,
    typer.Option(
        "--on",
        metavar="LANE",
        help="host (the default), arm-a53, arm-a76, gpu, tflite-2.14, browser, phone, or all but "
        "the phone. May be repeated.",
    ),
]
Targets = Annotated[
    list[str] | None,
    typer.Option(
        "--target", metavar="FORMAT", help=f"One of {', '.join(TARGETS)}. May be repeated."
    ),
]
Data = Annotated[Path, typer.Option(metavar="CSV", help="A manifest: image, person, L, a, b.")]
Report = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML report.")]
ShowFaces = Annotated[
    bool, typer.Option("--show-faces", help="Put a dozen of the faces into the report.")
]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit.")]
Markdown = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write a pull-request summary.")
]
