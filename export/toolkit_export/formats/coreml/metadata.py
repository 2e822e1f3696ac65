"""Reads a Core ML package's metadata without coremltools."""

from pathlib import Path

from toolkit_export.formats.embedded import Pairs, entries, fields

SPECIFICATION = "Data/com.apple.CoreML/model.mlmodel"


def read(path: Path) -> Pairs:
    model = (path / SPECIFICATION).read_bytes()
    (description,) = fields(model, 2)  # Model.description
    metadata = b"".join(fields(description, 100))  # ModelDescription.metadata
    return entries(fields(metadata, 100))  # Metadata.userDefined
