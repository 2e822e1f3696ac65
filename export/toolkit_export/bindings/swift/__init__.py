"""Swift: a contract's types, and the package around a bundle's Core ML files."""

from pathlib import Path

from toolkit_export.base.errors import InputError
from toolkit_export.bindings.rendering import copy_sources, render, type_name
from toolkit_export.bundle.record import BundleRecord
from toolkit_export.contract import Contract

_HERE = Path(__file__).parent
_TEMPLATES = _HERE / "templates"
# iOS, and the macOS that has the same Core ML
_PLATFORMS = {"iOS 16": (16, 13), "iOS 17": (17, 14), "iOS 18": (18, 15)}


def write_swift(contract: Contract, sources: Path) -> None:
    """Write `Core/` (any platform) and `Apple/` (Core ML) into the folder of a Swift target."""
    copy_sources(_HERE / "bindings", sources)
    name = type_name(contract)
    file = sources / f"Core/{name}Model.swift"
    render(_TEMPLATES / "Model.swift.jinja", file, name=name, contract=contract)


def write_package(folder: Path, record: BundleRecord, library: str) -> Path:
    """Write `app/ios`, and return the folder of its one target, `library`."""
    requires = record.files["coreml"].requires
    if requires not in _PLATFORMS:
        raise InputError(
            f"The bundle's Core ML file needs {requires!r}, which this release does not know. "
            "Export the coreml target too."
        )
    ios, macos = _PLATFORMS[requires]
    package = folder / "app/ios"
    sources = package / "Sources" / library
    copy_sources(_HERE / "package", sources)
    for model in record.models:
        path = folder / model.files["coreml"].path
        copy_sources(path, sources / "Model" / path.name)
        write_swift(model.contract, sources)
    values = {"record": record, "name": library, "ios": ios, "macos": macos}
    for file in package / "Package.swift", sources / "Core/Packaged.swift":
        render(_TEMPLATES / f"{file.name}.jinja", file, **values)
    return sources
