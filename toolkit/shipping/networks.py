"""Exports any vision network, with the user's photos or arrays to calibrate and judge it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import nn

from toolkit.photos.sample import PhotoFolder
from toolkit.settings import ExportSettings, SkinSettings
from toolkit_export.base.batches import Arrays
from toolkit_export.base.console import step
from toolkit_export.base.errors import InputError
from toolkit_export.bindings.generate import write_app
from toolkit_export.bundle.destination import Destination
from toolkit_export.bundle.folder import Bundle
from toolkit_export.networks.arrays import read_arrays
from toolkit_export.networks.loading import load_network
from toolkit_export.networks.network import Network
from toolkit_export.networks.preparing import Description, Photos, prepare
from toolkit_export.pipeline import Exportable, Options, export_models
from toolkit_export.settings import TASKS, ModelSettings, Task


def export_network(
    model: nn.Module | Path | str, settings: ExportSettings | None = None, **keywords: Any
) -> Bundle:
    """Export a module, `net.pt2`, `file.py:function`, `timm:NAME` or `hf:NAME`."""
    settings = ExportSettings.of(settings, **keywords)
    settings.refuse(SkinSettings, "is for skin checkpoints, and this is another network")
    destination = Destination(settings.out, settings.overwrite)
    _, prepared = open_network(model, settings)
    options = settings.part(Options, targets=settings.targets, finish=write_app)
    return export_models(prepared(), destination, options)


def open_network(
    model: nn.Module | Path | str, settings: ExportSettings
) -> tuple[Network, Callable[[], list[Exportable]]]:
    """With the slow step that reads its photos and makes it ready to convert."""
    cases = _cases(settings.photos, settings.inputs, settings.task)
    with step("Loading the network"):
        network = load_network(model, settings.task)
    if not (task := settings.task or network.task):
        raise InputError(f"Say what the network does, with --task {'|'.join(TASKS)}.")
    description, own = settings.part(Description, task=task), settings.part(ModelSettings)
    return network, lambda: [replace(prepare(network, description, cases), own=own)]


def _cases(photos: Path | None, inputs: Path | None, task: Task | None) -> Photos | Arrays:
    given = [path for path in (photos, inputs) if path is not None]
    if len(given) != 1:
        raise InputError(
            "Give either --photos, a folder of photos like those that the app will see, or, with "
            "--task tensors, --inputs FILE.npz. They calibrate and judge, and stay out of the "
            "bundle."
        )
    if inputs is None and given[0].suffix.lower() != ".npz":
        return PhotoFolder(given[0]).sample
    if task != "tensors":
        raise InputError("Arrays go with --task tensors. For any other, give a folder to --photos.")
    return read_arrays(given[0])
