"""`toolkit export`."""

import re
from typing import Annotated

import typer

from toolkit.cli.options import with_options
from toolkit.settings import ExportSettings

_NETWORK = re.compile(r"^(timm|hf):|\.pt2$|\.py(:\w*)?$", re.IGNORECASE)


@with_options
def command(
    settings: ExportSettings,
    model: Annotated[
        str | None,
        typer.Argument(
            metavar="[MODEL]",
            help="A skin checkpoint (by default the starter), or any network: net.pt2, "
            "file.py:function, timm:NAME or hf:NAME. Loading a network runs its code.",
        ),
    ] = None,
) -> None:
    """Convert a model for phones, and check it against PyTorch."""
    from toolkit_export.check.reports.table import print_bundle

    import toolkit

    if model and (_NETWORK.search(model) or (settings.task and not model.endswith(".safetensors"))):
        bundle = toolkit.export_network(model, settings)
    else:
        bundle = toolkit.export_model(model, settings)
    print_bundle(bundle, settings.verbose)
