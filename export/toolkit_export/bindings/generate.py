"""Writes a contract's typed inputs and outputs, with the engine that runs them on a phone."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

import jinja2

from toolkit_export.base.errors import InputError
from toolkit_export.bindings.syntax import kotlin_string, property_name, summary, swift_string
from toolkit_export.contract import Contract

Filters = Mapping[str, Callable[..., str]]

BINDINGS = "toolkit.bindings"

_HERE = Path(__file__).parent
_SOURCE_CODE: Filters = {
    "kotlin": kotlin_string,
    "swift": swift_string,
    "summary": summary,
    "property": property_name,
}


def write_kotlin(contract: Contract, sources: Path, package: str = BINDINGS) -> None:
    """Write `package` below a source root such as `src/main/kotlin`."""
    folder = sources / package.replace(".", "/")
    copy_kotlin(_HERE / "kotlin/toolkit/bindings", folder, {BINDINGS: package})
    _write_model(contract, folder, "kt", package=package)


def write_swift(contract: Contract, sources: Path) -> None:
    """Write `Core/` (any platform) and `Apple/` (Core ML) into the folder of a Swift target."""
    copy_sources(_HERE / "swift", sources)
    _write_model(contract, sources / "Core", "swift")


def copy_sources(source: Path, destination: Path) -> None:
    """Copy a tree's contents but not its permissions: an installed package may be read-only."""
    for file in source.rglob("*"):
        if file.is_file():
            copy = destination / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes())


def copy_kotlin(source: Path, destination: Path, packages: Mapping[str, str]) -> None:
    """Copy Kotlin files, with each of `packages` and those below it under its new name."""
    named = re.compile(rf"^(package|import) ({'|'.join(map(re.escape, packages))})\b", re.M)
    for file in source.rglob("*.kt"):
        code = named.sub(lambda m: f"{m[1]} {packages[m[2]]}", file.read_text(encoding="utf-8"))
        copy = destination / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(code, encoding="utf-8", newline="\n")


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


def _write_model(contract: Contract, folder: Path, suffix: str, **values: object) -> None:
    name = type_name(contract)
    template = _HERE / f"templates/Model.{suffix}.jinja"
    render(template, folder / f"{name}Model.{suffix}", name=name, contract=contract, **values)
