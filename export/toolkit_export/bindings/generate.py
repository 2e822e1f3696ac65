"""Writes a bundle's `app` folder: Gradle, Swift and npm packages, with the self-test."""

from importlib.metadata import distribution
from pathlib import Path

from toolkit_export.base.errors import InputError
from toolkit_export.bindings.kotlin import write_kotlin, write_module
from toolkit_export.bindings.rendering import render, type_name
from toolkit_export.bindings.swift import write_package, write_swift
from toolkit_export.bindings.web import PACKAGE, write_web
from toolkit_export.bundle.record import BundleRecord

__all__ = ["write_app", "write_kotlin", "write_papers", "write_swift"]

_HERE = Path(__file__).parent


def write_app(folder: Path, record: BundleRecord) -> None:
    """Write all of `app` for models that need no code of their own."""
    name = type_name(record.contract)
    # Named after the model, so that one app can hold the packages of several bundles.
    library, package = f"{name}SDK", f"toolkit.{name.lower()}sdk"
    values = {"record": record, "name": name, "library": library, "package": package}
    if "tflite" in record.files:
        sources = write_module(folder, record, package, f"{package}.bindings")
        render(_HERE / "kotlin/templates/Loading.kt.jinja", sources / "Loading.kt", **values)
        write_web(folder, record)
    if "coreml" in record.files:
        sources = write_package(folder, record, library)
        loading = sources / "Apple/Loading.swift"
        render(_HERE / "swift/templates/Loading.swift.jinja", loading, **values)
    render(_HERE / "templates/README.md.jinja", folder / "app/README.md", **values)
    write_papers(folder)


def write_papers(folder: Path) -> None:
    papers = distribution("skintone-toolkit")
    for name in ("LICENSE", "NOTICE"):
        if not (text := papers.read_text(f"licenses/{name}")):
            raise InputError(f"The toolkit's own {name} is missing. Install the toolkit again.")
        for place in filter(Path.is_dir, (folder / "app", folder / PACKAGE)):  # npm packs its own
            (place / name).write_text(text, encoding="utf-8", newline="\n")
