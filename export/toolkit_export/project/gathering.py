"""Writes one bundle of models that have passed their gates, each in a bundle of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from toolkit_export.bundle.destination import (
    Destination,
    Finish,
    claimed,
    require_same_name,
    write_bundle,
)
from toolkit_export.bundle.folder import Bundle, BundledModel
from toolkit_export.bundle.record import BundleRecord, ModelRecord


def gather(
    models: Sequence[BundledModel], name: str | None, destination: Destination, finish: Finish
) -> Bundle:
    """The first is the main model. Nothing of an earlier bundle's models or targets stays."""
    main, *others = (_fields(model.record, titled=len(models) > 1) for model in models)
    record = BundleRecord(**main, name=name, other_models=[ModelRecord(**its) for its in others])
    parts: dict[str, Path] = {}
    for model, placed in zip(models, record.models, strict=True):
        pairs = zip(_paths(placed), _paths(model.record), strict=True)
        parts |= {new: model.folder / old for new, old in pairs}
    with claimed(destination, *record.model_ids) as previous:
        require_same_name(destination, previous, record.package_name)
        return write_bundle(destination.folder, record, parts, previous, finish)


def _fields(record: ModelRecord, titled: bool) -> dict[str, Any]:
    fields = record.model_dump(include={*ModelRecord.model_fields})
    for file in fields["files"].values():
        for verdict in file["parity"]:
            verdict["model"] = record.contract.name if titled else ""
    return fields


def _paths(record: ModelRecord) -> list[str]:
    files = [file.path for file in record.files.values()]
    return [*files, *record.input_paths.values(), record.expected_path]
