"""Reads `toolkit.toml`. A model's keys are the options of `toolkit export`."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from toolkit.settings import AnyNetworkSettings, ExportSettings, SkinSettings, is_network
from toolkit.shipping.side_models import SIDE_MODELS
from toolkit_export.base.errors import InputError
from toolkit_export.bindings.syntax import property_name
from toolkit_export.project.file import TomlFile

SKIN = "SkinTone"

_FIELDS = {field.name.replace("_", "-"): field for field in fields(ExportSettings)}
_SHARED = "name", "targets", "ios", "precision", "out"
_NOT_OWN = "name", "target", "ios", "out", "overwrite", "verbose"
_OWN = "model", *(key for key in _FIELDS if key not in _NOT_OWN)


@dataclass(frozen=True)
class Entry:
    """Its paths start from the project's folder."""

    name: str
    model: str
    settings: ExportSettings

    @property
    def is_skin(self) -> bool:
        return not is_network(self.model, self.settings)


@dataclass(frozen=True)
class Project:
    file: TomlFile
    name: str | None
    out: Path
    entries: list[Entry]  # a skin model comes first


def read_project(path: Path) -> Project:
    file = TomlFile(path)
    file.require_known(file.document, (*_SHARED, "models"))
    top = dict(file.document)
    tables = top.pop("models", None)
    if "targets" not in top or not tables or not isinstance(tables, dict):
        raise InputError(
            f'{path} needs targets, as in `targets = ["coreml", "tflite"]`, and then a table for '
            'each model, as in `[models.SkinTone]` with `model = "starter"`.'
        )
    shared = _with_keys(file, ExportSettings.of(target="all"), top)
    entries = [_entry(file, name, table, shared) for name, table in tables.items()]
    entries.sort(key=lambda entry: not entry.is_skin)
    taken = {name.lower() for name in SIDE_MODELS} if entries[0].is_skin else set()
    for entry in entries:
        with file.at("models", entry.name):
            if (spelled := property_name(entry.name).lower()) in taken:
                raise InputError(f"In an app, {entry.name} would have another model's name.")
        taken.add(spelled)
    return Project(file, shared.name, path.parent / shared.out, entries)


def _entry(file: TomlFile, name: str, table: Any, shared: ExportSettings) -> Entry:
    place = "models", name
    with file.at(*place):
        if not isinstance(table, dict):
            raise InputError(f"Give each model a table of its own, as in [models.{SKIN}].")
        ExportSettings.of(shared, name=name)
    file.require_known(table, _OWN, *place)
    with file.at(*place, *{"model"} & table.keys()):
        if not isinstance(model := table.get("model"), str) or not model:
            raise InputError(f'[models.{name}] needs a `model`, such as "nets.py:build".')
    keys = {key: value for key, value in table.items() if key != "model"}
    settings = _with_keys(file, ExportSettings.of(shared, name=None), keys, *place)
    is_skin = not is_network(model, settings)
    for key in keys:
        with file.at(*place, key):
            value = getattr(settings, _FIELDS[key].name)
            if _FIELDS[key] in fields(AnyNetworkSettings if is_skin else SkinSettings):
                kind = "a skin checkpoint" if is_skin else "not a skin checkpoint"
                raise InputError(f"`{key}` does not go with {model}, which is {kind}.")
            if isinstance(value, Path) and not (file.path.parent / value).exists():
                raise InputError(
                    f"There is no {value}. Paths start from {file.path.name}'s folder."
                )
    with file.at(*place):
        if is_skin and name != SKIN:
            raise InputError(
                f"{model} is taken for a skin checkpoint, whose table is [models.{SKIN}]. Any "
                "other network is net.pt2, file.py:function, timm:NAME or hf:NAME."
            )
    return Entry(name, model, settings if is_skin else ExportSettings.of(settings, name=name))


def _with_keys(
    file: TomlFile, settings: ExportSettings, table: dict[str, Any], *place: str
) -> ExportSettings:
    """One key at a time, so that a refusal has its line."""
    for key, value in table.items():
        field = _FIELDS["target" if key == "targets" else key]
        if key == "limits" and isinstance(value, dict):
            value = [f"{measure}={limit}" for measure, limit in value.items()]
        with file.at(*place, key):
            try:
                values = value if isinstance(value, list) else [value]
                if not isinstance(field.default, bool) and any(type(v) is bool for v in values):
                    raise InputError(f"`{key}` takes no true or false.")
                settings = ExportSettings.of(settings, **{field.name: value})
            except InputError as error:
                text = str(error).replace(f"--{key}", f"`{key}`")
                raise InputError(text.replace(f"`{field.name}`", f"`{key}`")) from None
    return settings
