"""Loads any model for photos: a checkpoint, or one of a bundle's."""

from pathlib import Path

from toolkit.data.shades import Shades
from toolkit.domain.contract import is_skin_model, require_skin_model
from toolkit.domain.finder_contract import FINDER_CONTRACT
from toolkit.domain.quality_contract import QUALITY_CONTRACT
from toolkit.domain.reference_contract import REFERENCE_CONTRACT
from toolkit.predict.model import (
    Model,
    as_catalogue,
    is_in_bundle,
    load_skin_model,
    locate,
    open_first,
    skin_model_in,
)
from toolkit.predict.network import NetworkModel
from toolkit.predict.starter import packaged_starter
from toolkit_export.base.errors import InputError
from toolkit_export.base.keywords import flag
from toolkit_export.bundle.folder import Bundle
from toolkit_export.formats import Target


def load(
    path: Path | str | None = None,
    shades: Path | str | Shades | None = None,
    face_model: Path | str | None = None,
    *,
    allow_web_colours: bool = False,
    target: Target | None = None,
    name: str | None = None,
) -> Model | NetworkModel:
    """Open a checkpoint, a bundle's folder, a model file in one or, with no path, the starter.

    `name` chooses among a bundle's models, and `target` among its files. `shades` takes the place
    of any catalogue in a skin model.
    """
    if path is None and name is None and target is None:
        return packaged_starter(as_catalogue(shades, allow_web_colours), face_model)
    if path is None or not is_in_bundle(Path(path)):
        if name is not None:
            raise InputError("--name chooses a model in a bundle. Give --model a bundle's folder.")
        return load_skin_model(
            path, shades, face_model, allow_web_colours=allow_web_colours, target=target
        )
    bundle, names, targets = locate(Path(path), target)
    names = [each for each in names if each not in companions(bundle)] or names
    if name not in (*names, None) or (name is None and len(names) > 1):
        lacking = f", and no {name}" if name else ""
        raise InputError(f"{path} holds {', '.join(names)}{lacking}. Choose one with --name.")
    name = name or names[0]
    if not is_skin_model(bundle.models[name].contract):
        refuse_skin_options(
            name, shades=shades, face_model=face_model, allow_web_colours=allow_web_colours
        )
    return model_in(bundle, name, targets, as_catalogue(shades, allow_web_colours), face_model)


def model_in(
    bundle: Bundle,
    name: str,
    targets: list[Target],
    shades: Shades | None = None,
    face_model: Path | str | None = None,
) -> Model | NetworkModel:
    """From a bundle that is open already, since opening one reads all of its files."""
    if not is_skin_model((model := bundle.models[name]).contract):
        return NetworkModel(model.contract, open_first(model, targets)[1])
    require_skin_model(bundle)
    return skin_model_in(bundle, targets, shades, face_model)


def companions(bundle: Bundle) -> set[str]:
    """The models that only serve its skin model, if it has one."""
    if not is_skin_model(bundle.contract):
        return set()
    return {each.name for each in (FINDER_CONTRACT, QUALITY_CONTRACT, REFERENCE_CONTRACT)}


def refuse_skin_options(model: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"{flag(name)} is for skin models, and {model} is none. Leave it out.")
