"""Writes a bundle's Swift package and Gradle module, each with its model inside."""

from pathlib import Path

from export.bindings.generate import copy_sources, render, write_kotlin, write_swift
from export.bundle import BundleRecord
from toolkit.data import ranking
from toolkit.photos import advice
from toolkit.shipping import contract

_HERE = Path(__file__).parent


def write_app(folder: Path, record: BundleRecord) -> None:
    """Write `app/android` for the bundle's TFLite file and `app/ios` for its Core ML package."""
    if tflite := record.files.get("tflite"):
        _write_module(folder / "app/android", folder / tflite.path, record)
    if coreml := record.files.get("coreml"):
        _write_package(folder / "app/ios", folder / coreml.path, record)


def _write_module(module: Path, model: Path, record: BundleRecord) -> None:
    copy_sources(_HERE / "android", module)
    assets, sources = module / "src/main/assets", module / "src/main/kotlin"
    assets.mkdir(exist_ok=True)
    (assets / model.name).write_bytes(model.read_bytes())
    write_kotlin(record.contract, sources)
    _write_constants(sources / "skintone/core", "kt", model, record)


def _write_package(package: Path, model: Path, record: BundleRecord) -> None:
    copy_sources(_HERE / "ios", package)
    sources = package / "Sources/SkinToneKit"
    copy_sources(model, sources / "Model" / model.name)
    write_swift(record.contract, sources)
    _write_constants(sources / "Core", "swift", model, record)


def _write_constants(folder: Path, suffix: str, model: Path, record: BundleRecord) -> None:
    """The apps' rules take their numbers from Python's, so that the three cannot drift apart."""
    for name in ("Bundled", "Rules"):
        render(
            _HERE / f"templates/{name}.{suffix}.jinja",
            folder / f"{name}.{suffix}",
            model_id=record.model_id,
            model_file=model.name,
            metadata=record.contract.metadata,
            contract=contract,
            advice=advice,
            ranking=ranking,
        )
