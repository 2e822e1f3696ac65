"""Writes a bundle's `app` folder: Gradle, Swift and npm packages, with the self-test."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from typing import Self

from toolkit_export.base.errors import InputError
from toolkit_export.bindings.kotlin import write_kotlin, write_module
from toolkit_export.bindings.react_native import write_react_native
from toolkit_export.bindings.rendering import render, type_name
from toolkit_export.bindings.swift import write_package, write_swift
from toolkit_export.bindings.web import PACKAGE, write_web
from toolkit_export.bundle.record import BundleRecord, ModelRecord

__all__ = ["write_app", "write_kotlin", "write_papers", "write_swift"]

_HERE = Path(__file__).parent
_LOADERS = {
    "tflite": ("kotlin/templates/Loading.kt.jinja", "{}SDK.kt"),
    "coreml": ("swift/templates/Loading.swift.jinja", "Apple/{}Runner.swift"),
}


@dataclass(frozen=True)
class Names:
    """Of a bundle's packages."""

    library: str  # Swift's
    package: str  # Kotlin's
    bindings: str  # the Kotlin package of the models' types

    @classmethod
    def of(cls, record: BundleRecord) -> Self:
        """After the project or its model, so that one app can hold several bundles' packages."""
        name = record.package_name
        package = f"toolkit.{name.lower()}sdk"
        return cls(f"{name[0].upper()}{name[1:]}SDK", package, f"{package}.bindings")


def write_app(folder: Path, record: BundleRecord) -> None:
    """Write all of `app` for models that need no code of their own."""
    if "tflite" in write_packages(folder, record, Names.of(record), record.models):
        write_react_native(folder, record)


def write_packages(
    folder: Path,
    record: BundleRecord,
    names: Names,
    networks: Sequence[ModelRecord],
    readme: Path = _HERE / "templates/README.md.jinja",
) -> dict[str, Path]:
    """Each of `networks` gets a loader. Returns the Kotlin and Swift sources' folders by target."""
    sources, loaded = {}, {type_name(model.contract): model for model in networks}
    if "tflite" in record.files:
        sources["tflite"] = write_module(folder, record, names.package, names.bindings)
        write_web(folder, record)
    if "coreml" in record.files:
        sources["coreml"] = write_package(folder, record, names.library)
    for target, place in sources.items():
        template, file = _LOADERS[target]
        for name, model in loaded.items():
            render(
                _HERE / template, place / file.format(name), record=model, name=name, names=names
            )
    render(readme, folder / "app/README.md", record=record, names=names, networks=loaded)
    write_papers(folder)
    return sources


def write_papers(folder: Path) -> None:
    papers = distribution("skintone-toolkit")
    for name in ("LICENSE", "NOTICE"):
        if not (text := papers.read_text(f"licenses/{name}")):
            raise InputError(f"The toolkit's own {name} is missing. Install the toolkit again.")
        for place in filter(Path.is_dir, (folder / "app", folder / PACKAGE)):  # npm packs its own
            (place / name).write_text(text, encoding="utf-8", newline="\n")
