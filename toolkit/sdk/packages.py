"""Adds the skin model's own code to the app packages of any bundle."""

from pathlib import Path

from toolkit_export.bindings.generate import write_papers
from toolkit_export.bindings.kotlin import write_module
from toolkit_export.bindings.rendering import copy_sources, render
from toolkit_export.bindings.swift import write_package
from toolkit_export.bundle.record import BundleRecord, ModelFile

from toolkit.sdk.rules import rules_of
from toolkit.sdk.web_package import write_web_package

_HERE = Path(__file__).parent


def write_app(folder: Path, record: BundleRecord) -> None:
    """Write `app/android` and `app/web` for the TFLite files, and `app/ios` for Core ML's."""
    if tflite := record.files.get("tflite"):
        sources = write_module(folder, record, "skintone")
        copy_sources(_HERE / "android", folder / "app/android")
        _write_constants(sources / "core", "kt", tflite, record)
        write_web_package(folder, record)
    if coreml := record.files.get("coreml"):
        sources = write_package(folder, record, "SkinToneKit")
        copy_sources(_HERE / "ios", folder / "app/ios")
        _write_constants(sources / "Core", "swift", coreml, record)
    render(_HERE / "templates/README.md.jinja", folder / "app/README.md", record=record)
    write_papers(folder)


def _write_constants(folder: Path, suffix: str, file: ModelFile, record: BundleRecord) -> None:
    for name in ("Bundled", "Rules"):
        render(
            _HERE / f"templates/{name}.{suffix}.jinja",
            folder / f"{name}.{suffix}",
            model_id=record.model_id,
            model_file=Path(file.path).name,
            precision=file.precision,
            metadata=record.contract.metadata,
            **rules_of(record.contract),
        )
