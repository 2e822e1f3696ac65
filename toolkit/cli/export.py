"""toolkit export"""

import re
from collections.abc import Mapping
from enum import StrEnum
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from toolkit_export.base.errors import InputError
from toolkit_export.formats import TARGETS

from toolkit.cli.options import AllowWebColours, FaceModel, Shades, Verbose

_NETWORK = re.compile(r"^timm:|\.pt2$|\.py(:\w*)?$", re.IGNORECASE)


TargetName = StrEnum("TargetName", [*TARGETS, "all"])  # type: ignore[misc]


def command(
    target: Annotated[list[TargetName], typer.Option(help="The format. May be repeated.")],
    model: Annotated[
        str | None,
        typer.Argument(
            metavar="[MODEL]",
            help="A skin checkpoint (by default the starter), or any network: net.pt2, "
            "file.py:function or timm:NAME. Loading a network runs its code.",
        ),
    ] = None,
    precision: Annotated[
        Literal["auto", "float32", "float16", "int8"],
        typer.Option(help="auto takes the first of int8, float16 and float32 that passes."),
    ] = "auto",
    task: Annotated[
        Literal["classification", "embedding", "segmentation", "tensors"] | None,
        typer.Option(help="What the network does, which chooses its gates."),
    ] = None,
    photos: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For a network: half calibrate int8, half judge it."),
    ] = None,
    inputs: Annotated[
        Path | None, typer.Option(metavar="NPZ", help="For tensors: named arrays, not photos.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="HxW", help="The pictures' size, if the network has none.")
    ] = None,
    mean: Annotated[
        str | None, typer.Option(metavar="R,G,B", help="Subtracted from pixels of 0-1.")
    ] = None,
    std: Annotated[str | None, typer.Option(metavar="R,G,B", help="Then divides them.")] = None,
    name: Annotated[
        str | None, typer.Option(help="For a network's files and types. Default: from MODEL.")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="For a skin model: half calibrate, half judge it."),
    ] = None,
    shades: Shades = None,
    bar_length: Annotated[
        float | None,
        typer.Option(
            metavar="DELTA_E", help="A fixed colour bar; the paper's is 5. Default: 2σ each way."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The bundle's folder.")] = Path("bundle"),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace another model's bundle in that folder.")
    ] = False,
    ios: Annotated[int, typer.Option(min=16, max=18, help="The oldest iOS, for Core ML.")] = 16,
    allow_web_colours: AllowWebColours = False,
    face_model: FaceModel = None,
    verbose: Verbose = False,
) -> None:
    """Convert a model for phones, and check it against PyTorch."""
    from toolkit_export.base.console import printable
    from toolkit_export.check.reports.table import print_table

    import toolkit

    shared: dict[str, Any] = {"precision": precision, "out": out, "ios": ios, "verbose": verbose}
    shared |= {"target": [each.value for each in target], "overwrite": overwrite}
    for_skin: dict[str, Any] = {"data": data, "shades": shades, "face_model": face_model}
    for_skin |= {"allow_web_colours": allow_web_colours, "bar_length": bar_length}
    for_networks: dict[str, Any] = {"task": task, "photos": photos, "inputs": inputs, "name": name}
    for_networks |= {"size": _size(size), "mean": _rgb("--mean", mean), "std": _rgb("--std", std)}
    if model and (_NETWORK.search(model) or (task and not model.endswith(".safetensors"))):
        _refuse(for_skin, f"is for skin checkpoints, and {model} is another network")
        if model.startswith("timm:"):
            for_networks["task"] = task or "classification"
        bundle = toolkit.export_network(model, **shared, **for_networks)
    else:
        kinds = "net.pt2, file.py:function or timm:NAME"
        _refuse(for_networks, f"is for a MODEL that is {kinds}, not for a skin checkpoint")
        bundle = toolkit.export_model(model, **shared, **for_skin)
    files = [item for each in bundle.record.models for item in each.files.items()]
    print_table([verdict for _, file in files for verdict in file.parity])
    for its_target, file in files:
        chosen = precision == "auto" and (its_target in target or "all" in target)
        kind = f"{file.precision} (the first to pass)" if chosen else file.precision
        kilobytes = f"{file.size / 1000:,.0f} KB"
        print(printable(f"{out / file.path}: {kind}, {kilobytes}, needs {file.requires}"))
        for note in file.notes:
            print(printable(f"  {note}"))


def _refuse(options: Mapping[str, object], reason: str) -> None:
    for key, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"--{key.replace('_', '-')} {reason}. Leave it out, or change MODEL.")


def _size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*(\d{1,9})(?:\s*[xX×,]\s*(\d{1,9}))?\s*", text)):
        raise InputError(f"--size is {text!r}; give 224, or 192x256 for a height and a width.")
    return int(found[1]), int(found[2] or found[1])


def _rgb(option: str, text: str | None) -> list[float] | None:
    """Three numbers or fractions, or one for all channels. Brackets may be pasted along."""
    if text is None:
        return None
    try:
        values = [float(Fraction(part)) for part in re.split(r"[,\s]+", text.strip("[]() "))]
    except (ValueError, ArithmeticError):
        raise InputError(f"{option} is {text!r}; give numbers, as in 0.485,0.456,0.406.") from None
    return values * 3 if len(values) == 1 else values
