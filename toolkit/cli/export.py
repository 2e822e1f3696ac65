"""`toolkit export`."""

import re
from typing import Annotated

import typer

from toolkit.cli.options import with_options
from toolkit.settings import ExportSettings

_NETWORK = re.compile(r"^timm:|\.pt2$|\.py(:\w*)?$", re.IGNORECASE)


@with_options
def command(
    settings: ExportSettings,
    model: Annotated[
        str | None,
        typer.Argument(
            metavar="[MODEL]",
            help="A skin checkpoint (by default the starter), or any network: net.pt2, "
            "file.py:function or timm:NAME. Loading a network runs its code.",
        ),
    ] = None,
) -> None:
    """Convert a model for phones, and check it against PyTorch."""
    from toolkit_export.base.console import printable
    from toolkit_export.check.reports.table import print_table

    import toolkit

    if model and (_NETWORK.search(model) or (settings.task and not model.endswith(".safetensors"))):
        bundle = toolkit.export_network(model, settings)
    else:
        bundle = toolkit.export_model(model, settings)
    files = [item for each in bundle.record.models for item in each.files.items()]
    print_table([verdict for _, file in files for verdict in file.parity])
    for its_target, file in files:
        chosen = settings.precision == "auto" and its_target in settings.targets
        kind = f"{file.precision} (the first to pass)" if chosen else file.precision
        kilobytes = f"{file.size / 1000:,.0f} KB"
        print(printable(f"{settings.out / file.path}: {kind}, {kilobytes}, needs {file.requires}"))
        for note in file.notes:
            print(printable(f"  {note}"))
