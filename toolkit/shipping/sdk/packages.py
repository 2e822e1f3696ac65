"""Writes a bundle's `app` folder: the Swift package, the Gradle module and their papers."""

from importlib.metadata import distribution
from pathlib import Path

from export.base.errors import InputError
from export.bindings.generate import copy_sources, render, write_kotlin, write_swift
from export.bundle.record import BundleRecord, ModelFile
from toolkit.data import ranking
from toolkit.domain import contract
from toolkit.photos import advice

_HERE = Path(__file__).parent
# iOS, and the macOS that has the same Core ML
_PLATFORMS = {"iOS 16": (16, 13), "iOS 17": (17, 14), "iOS 18": (18, 15)}


def write_app(folder: Path, record: BundleRecord) -> None:
    """Write `app/android` for the bundle's TFLite files and `app/ios` for its Core ML packages."""
    if tflite := record.files.get("tflite"):
        _write_module(folder, tflite, record)
    if coreml := record.files.get("coreml"):
        _write_package(folder, coreml, record)
    render(_HERE / "templates/README.md.jinja", folder / "app/README.md", record=record)
    papers = distribution("skintone-toolkit")
    for name in ("LICENSE", "NOTICE"):
        if not (text := papers.read_text(f"licenses/{name}")):
            raise InputError(f"The toolkit's own {name} is missing. Install the toolkit again.")
        (folder / "app" / name).write_text(text, encoding="utf-8", newline="\n")


def _write_module(folder: Path, file: ModelFile, record: BundleRecord) -> None:
    module = folder / "app/android"
    copy_sources(_HERE / "android", module)
    assets, sources = module / "src/main/assets", module / "src/main/kotlin"
    assets.mkdir(exist_ok=True)
    for model in record.models:
        path = folder / model.files["tflite"].path
        (assets / path.name).write_bytes(path.read_bytes())
        write_kotlin(model.contract, sources)
    _write_constants(sources / "skintone/core", "kt", file, record)


def _write_package(folder: Path, file: ModelFile, record: BundleRecord) -> None:
    package = folder / "app/ios"
    copy_sources(_HERE / "ios", package)
    if file.requires not in _PLATFORMS:
        raise InputError(
            f"The bundle's Core ML file needs {file.requires!r}, which this release does not "
            "know. Export the coreml target too."
        )
    ios, macos = _PLATFORMS[file.requires]
    manifest = _HERE / "templates/Package.swift.jinja"
    render(manifest, package / "Package.swift", ios=ios, macos=macos)
    sources = package / "Sources/SkinToneKit"
    for model in record.models:
        path = folder / model.files["coreml"].path
        copy_sources(path, sources / "Model" / path.name)
        write_swift(model.contract, sources)
    _write_constants(sources / "Core", "swift", file, record)


def _write_constants(folder: Path, suffix: str, file: ModelFile, record: BundleRecord) -> None:
    """The apps' rules take their numbers from Python's, so that the three cannot drift apart."""
    for name in ("Bundled", "Rules"):
        render(
            _HERE / f"templates/{name}.{suffix}.jinja",
            folder / f"{name}.{suffix}",
            model_id=record.model_id,
            model_file=Path(file.path).name,
            precision=file.precision,
            metadata=record.contract.metadata,
            contract=contract,
            advice=advice,
            ranking=ranking,
        )
