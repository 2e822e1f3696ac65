"""Writes a bundle's Swift package and Gradle module, each with its model inside."""

import shutil
from pathlib import Path

from export.bundle import BundleRecord


def write_app(folder: Path, record: BundleRecord) -> None:
    """Write `app/android` for the bundle's TFLite file and `app/ios` for its Core ML package."""
    if "tflite" in record.files:
        assets = folder / "app/android/src/main/assets"
        assets.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / record.files["tflite"].path, assets)
