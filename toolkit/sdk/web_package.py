"""Adds the skin model's own code to a bundle's npm package."""

from pathlib import Path
from typing import Any

from toolkit.domain import combining
from toolkit.domain.bar import bar_length_of
from toolkit.domain.contract import colour_id_of
from toolkit.domain.reference_contract import FAULTS
from toolkit.photos import advice
from toolkit.photos.errors import Refusal
from toolkit.sdk.rules import constants
from toolkit_export.bindings.rendering import copy_sources, render
from toolkit_export.bindings.web import PACKAGE, write_web
from toolkit_export.bundle.record import BundleRecord

_HERE = Path(__file__).parent


def write_web_package(folder: Path, record: BundleRecord) -> None:
    write_web(folder, record)
    add_to_web_package(folder, record)


def add_to_web_package(folder: Path, record: BundleRecord) -> None:
    copy_sources(_HERE / "web/package", folder / PACKAGE)
    metadata: dict[str, Any] = record.contract.metadata
    for name in "rules.js", "bundled.js":
        render(
            _HERE / f"templates/{name}.jinja",
            folder / PACKAGE / "skin" / name,
            constants={name: _plain(value) for name, value in constants().items()},
            advice=advice.Advice,
            refusals=Refusal,
            faults=FAULTS,
            model_id=record.model_id,
            colour_id=colour_id_of(record),
            metadata=metadata,
            shades=listed(
                *(metadata.get(f"shade_{key}", ()) for key in ("names", "lab", "columns"))
            ),
            bar_length=bar_length_of(record.contract),
            unmeasured=combining.UNMEASURED,
        )


def listed(names: Any, labs: Any, columns: Any = None) -> list[dict[str, Any]]:
    """A catalogue as the package's `Shade` objects."""
    return [
        {"name": name, "lab": dict(zip("lab", map(float, lab), strict=True))}
        | ({"columns": {key: cells[row] for key, cells in columns.items()}} if columns else {})
        for row, (name, lab) in enumerate(zip(names, labs, strict=True))
    ]


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [*map(_plain, value)]
    return {"x": value.real, "y": value.imag} if isinstance(value, complex) else value
