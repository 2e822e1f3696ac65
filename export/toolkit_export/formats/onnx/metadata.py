"""Reads an ONNX file's metadata without the `onnx` package."""

from pathlib import Path

from toolkit_export.formats.embedded import Pairs, entries, fields


def read(path: Path) -> Pairs:
    return entries(fields(path.read_bytes(), 14))  # ModelProto.metadata_props
