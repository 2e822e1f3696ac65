"""`toolkit simulate`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where photos and manifest.csv go.")],
    faces: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Real portraits to use as templates: a folder, or a manifest."
        ),
    ] = None,
    people: Annotated[int, typer.Option(metavar="N", help="Measured people to photograph.")] = 400,
    photos: Annotated[int, typer.Option(metavar="N", help="Photos of each person.")] = 8,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed, the same photos.")] = 0,
) -> None:
    """Make labelled training photos from measured skin spectra."""
    from toolkit.simulator.dataset import simulate
    from toolkit_export.base.console import printable

    manifest = simulate(out, people=people, photos=photos, faces=faces, seed=seed)
    print(f"{people * photos:,} simulated photos of {people:,} people: {printable(str(manifest))}")
