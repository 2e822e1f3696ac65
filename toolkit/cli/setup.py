"""`toolkit setup`."""

from typing import Annotated

import typer


def command(
    lanes: Annotated[
        list[str],
        typer.Argument(
            metavar="LANE...",
            help="arm-a53, arm-a76, gpu, tflite-2.14, all of these, browser, firefox or webkit.",
        ),
    ],
) -> None:
    """Install what a lane needs into your cache. Safe to repeat or interrupt; needs no root."""
    from toolkit_export.run.lanes.choices import setup_lanes

    print(f"Ready: {', '.join(setup_lanes(lanes))}")
