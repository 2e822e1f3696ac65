"""Adds the skin model's own code to the app packages of any bundle."""

from pathlib import Path

from toolkit.sdk.rules import rules_of
from toolkit.sdk.web_package import add_to_web_package
from toolkit_export.bindings.generate import Names, write_packages
from toolkit_export.bindings.kotlin import BINDINGS, copy_kotlin
from toolkit_export.bindings.react_native import write_react_native
from toolkit_export.bindings.rendering import copy_sources, render
from toolkit_export.bundle.record import BundleRecord, ModelFile

_HERE = Path(__file__).parent
_OWN = Names("SkinToneKit", "skintone", BINDINGS)  # as the sources have them


def write_app(folder: Path, record: BundleRecord) -> None:
    """Write `app/ios` for the Core ML files, and the other packages for TFLite's."""
    names = Names.of(record) if record.name else _OWN
    networks = [model for model in record.models if "gates" in model.contract.metadata]
    sources = write_packages(folder, record, names, networks, _HERE / "templates/README.md.jinja")
    if kotlin := sources.get("tflite"):
        renamed = {_OWN.package: names.package, _OWN.bindings: names.bindings}
        copy_kotlin(_HERE / "android/src/main/kotlin" / _OWN.package, kotlin, renamed)
        _write_constants(kotlin / "core", "kt", record.files["tflite"], record, names)
        add_to_web_package(folder, record)
        write_react_native(folder, record)
    if swift := sources.get("coreml"):
        copy_sources(_HERE / "ios/Sources" / _OWN.library, swift)
        _write_constants(swift / "Core", "swift", record.files["coreml"], record, names)


def _write_constants(
    folder: Path, suffix: str, file: ModelFile, record: BundleRecord, names: Names
) -> None:
    for name in ("Bundled", "Rules"):
        render(
            _HERE / f"templates/{name}.{suffix}.jinja",
            folder / f"{name}.{suffix}",
            package=names.package,
            model_id=record.model_id,
            model_file=Path(file.path).name,
            precision=file.precision,
            metadata=record.contract.metadata,
            **rules_of(record.contract),
        )
