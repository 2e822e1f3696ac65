"""Copies and fills in the sources of any language."""

from collections.abc import Callable, Mapping
from pathlib import Path

import jinja2

from toolkit_export.base.errors import InputError
from toolkit_export.bindings.predicting import predicting
from toolkit_export.bindings.syntax import kotlin_string, property_name, summary, swift_string
from toolkit_export.contract import Contract

Filters = Mapping[str, Callable[..., str]]

_HERE = Path(__file__).parent
_SOURCE_CODE: Filters = {
    "kotlin": kotlin_string,
    "swift": swift_string,
    "summary": summary,
    "property": property_name,
}


def copy_sources(source: Path, destination: Path) -> None:
    """Copy a tree's contents but not its permissions: an installed package may be read-only."""
    for file in source.rglob("*"):
        if file.is_file():
            copy = destination / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes())


def render(
    template: Path, destination: Path, filters: Filters = _SOURCE_CODE, /, **values: object
) -> None:
    """Fill a template. It must pass all free text through one of the filters."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters)
    environment.globals["predicting"] = predicting
    code = environment.from_string(template.read_text(encoding="utf-8")).render(values)
    destination.write_text(code, encoding="utf-8", newline="\n")


def type_name(contract: Contract) -> str:
    """What a contract's generated types start with. Refuses tensors whose properties clash."""
    for names in contract.input_names, contract.output_names:
        properties = [property_name(name) for name in names]
        if repeated := {name for name in properties if properties.count(name) > 1}:
            raise InputError(
                f"Two tensors would both be `{min(repeated)}` in Swift and Kotlin. Rename one."
            )
    return contract.name[0].upper() + contract.name[1:]
