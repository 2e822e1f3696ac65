"""Builds a project: exports each model that has changed, and writes one bundle of them all."""

from collections.abc import Callable, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

from toolkit.photos.decode import photos_below
from toolkit.settings import BuildSettings, ExportSettings
from toolkit.shipping.networks import open_network
from toolkit.shipping.project import Entry, read_project
from toolkit_export.base.console import say
from toolkit_export.base.errors import GateError
from toolkit_export.bindings.generate import write_app
from toolkit_export.bundle.destination import Destination, Finish, claimed, require_same_name
from toolkit_export.bundle.folder import Bundle
from toolkit_export.networks.loading import own_imports
from toolkit_export.pipeline import Exportable, Options
from toolkit_export.project.cache import models_folder, prune
from toolkit_export.project.gathering import gather
from toolkit_export.project.reuse import contents, converted, sources

_NOT_IN_A_FILE = "out", "overwrite", "verbose"


def build(
    file: Path | str = "toolkit.toml", settings: BuildSettings | None = None, **keywords: Any
) -> Bundle:
    """Write the bundle that a project file describes, or raise and leave its folder as it was."""
    settings, project = BuildSettings.of(settings, **keywords), read_project(Path(file))
    destination = Destination(settings.out or project.out, settings.overwrite)
    with claimed(destination) as previous:  # a folder that would be refused is refused at once
        require_same_name(destination, previous, project.name or project.entries[0].name)
    cache, built, failures = models_folder(), [], []
    try:
        for entry in project.entries:
            try:
                with project.file.at("models", entry.name), chdir(Path(file).parent), own_imports():
                    built.append(_exported(entry, cache, settings.verbose))
            except GateError as error:  # the others are still judged, and kept for the next build
                failures.append(f"{entry.name}: {error}")
        if failures:
            raise GateError("\n".join(failures))
        models = [model for bundle, _ in built for model in bundle.models.values()]
        return gather(models, project.name, destination, finish=built[0][1])
    finally:
        prune(cache, keeping=[bundle.folder for bundle, _ in built])


def _exported(entry: Entry, cache: Path, verbose: bool) -> tuple[Bundle, Finish]:
    """With what writes the packages of a bundle whose main model it is."""
    say(f"{entry.name}:")
    settings = entry.settings
    prepare: Callable[[], Sequence[Exportable]]
    if entry.is_skin:
        from toolkit.shipping.exporting import finish_skin, open_checkpoint, prepare_skin

        checkpoint = open_checkpoint(entry.model)
        network, weights = None, checkpoint.sha256
        prepare = partial(prepare_skin, checkpoint, settings)
        finish: Finish = partial(finish_skin, checkpoint)
    else:
        (network, prepare), weights, finish = open_network(entry.model, settings), "", write_app
    options = settings.part(Options, targets=settings.targets, verbose=verbose)
    bundle, reused = converted(
        cache, partial(_inputs, settings, weights), network, prepare, options
    )
    if reused:
        say("Unchanged, so not converted again.")
    return bundle, finish


def _inputs(settings: ExportSettings, weights: str) -> object:
    """The settings, with the contents of the files that they name, and this package's own."""
    told = {key: value for key, value in vars(settings).items() if key not in _NOT_IN_A_FILE}
    for key, path in told.items():
        if isinstance(path, Path):
            told[key] = contents(photos_below(path) if path.is_dir() else [path])
    if settings.data:
        from toolkit.data.manifest import read_manifest

        images = read_manifest(settings.data, labelled=False).rows["image"]
        told["data"] += contents(map(Path, images))
    return told, weights, sources(Path(__file__).parents[1])
