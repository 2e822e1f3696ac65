"""Exports any vision network, with the user's photos or arrays to calibrate and judge it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from toolkit_export.base.batches import Arrays
from toolkit_export.base.console import step
from toolkit_export.base.errors import InputError
from toolkit_export.bindings.generate import write_app
from toolkit_export.bundle.destination import Destination
from toolkit_export.bundle.folder import Bundle
from toolkit_export.check.tasks import Task
from toolkit_export.contract import Precision
from toolkit_export.formats import Target, targets_named
from toolkit_export.networks.arrays import read_arrays
from toolkit_export.networks.loading import load_network
from toolkit_export.networks.preparing import Description, Photos, prepare
from toolkit_export.pipeline import IOS_VERSIONS, Options, export_models
from torch import nn

from toolkit.photos.sample import PhotoFolder


def export_network(
    model: nn.Module | Path | str,
    *,
    target: Target | Literal["all"] | Sequence[Target | Literal["all"]],
    task: Task,
    photos: Path | str | None = None,
    inputs: Path | str | None = None,
    size: int | tuple[int, int] | None = None,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
    name: str | None = None,
    precision: Precision | Literal["auto"] = "auto",
    out: Path | str = "bundle",
    overwrite: bool = False,
    ios: int = IOS_VERSIONS[0],
    verbose: bool = False,
) -> Bundle:
    """Export a module, `net.pt2`, `file.py:function` or `timm:NAME`. Loading these runs code."""
    destination = Destination(out, overwrite)
    options = Options(
        targets=targets_named(target),
        precision=precision,
        ios=ios,
        finish=write_app,
        verbose=verbose,
    )
    description = Description(
        task=task,
        name=name,
        size=(size, size) if isinstance(size, int) else size,
        mean=None if mean is None else tuple(map(float, mean)),
        std=None if std is None else tuple(map(float, std)),
    )
    cases = _cases(photos, inputs, task)
    with step("Loading the network"):
        network = load_network(model, task)
    return export_models([prepare(network, description, cases)], destination, options)


def _cases(photos: Path | str | None, inputs: Path | str | None, task: Task) -> Photos | Arrays:
    given = [Path(path) for path in (photos, inputs) if path is not None]
    if len(given) != 1:
        raise InputError(
            "Give either --photos, a folder of photos like those that the app will see, or, with "
            "--task tensors, --inputs FILE.npz. They calibrate and judge, and stay out of the "
            "bundle."
        )
    if inputs is None and given[0].suffix.lower() != ".npz":
        return PhotoFolder(given[0]).sample
    if task != "tensors":
        raise InputError(f"Arrays go with --task tensors. For {task}, give a folder to --photos.")
    return read_arrays(given[0])
