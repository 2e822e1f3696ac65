"""Reads the metadata that a model file embeds, on any platform and without its runtime."""

import struct
from collections.abc import Iterable
from pathlib import Path

from flatbuffers import number_types, table
from google.protobuf import empty_pb2, message, unknown_fields

from toolkit_export.base.errors import InputError
from toolkit_export.contract import Target


def embedded_metadata(path: Path, target: Target) -> dict[str, str]:
    read = {"coreml": _core_ml, "tflite": _tflite, "onnx": _onnx}[target]
    try:
        return {key.decode(): value.decode(errors="replace") for key, value in read(path)}
    except (message.DecodeError, struct.error, OSError, TypeError, ValueError):
        raise InputError(f"{path} cannot be read as a {target} file. Export it again.") from None


Pairs = Iterable[tuple[bytes, bytes]]


def _onnx(path: Path) -> Pairs:
    return _entries(_fields(path.read_bytes(), 14))  # ModelProto.metadata_props


def _core_ml(path: Path) -> Pairs:
    model = (path / "Data/com.apple.CoreML/model.mlmodel").read_bytes()
    (description,) = _fields(model, 2)  # Model.description
    metadata = b"".join(_fields(description, 100))  # ModelDescription.metadata
    return _entries(_fields(metadata, 100))  # Metadata.userDefined


def _fields(encoded: bytes, number: int) -> list[bytes]:
    """The strings or messages under one field number of a protocol buffer."""
    fields = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(encoded))
    return [field.data for field in fields if field.field_number == number]


def _entries(entries: list[bytes]) -> Pairs:
    return [(b"".join(_fields(entry, 1)), b"".join(_fields(entry, 2))) for entry in entries]


def _tflite(path: Path) -> Pairs:
    content = path.read_bytes()
    model = table.Table(content, struct.unpack_from("<I", content)[0])
    buffers = dict(enumerate(_tables(model, 4)))  # Model.buffers
    for entry in _tables(model, 6):  # Model.metadata
        index = entry.GetSlot(_slot(1), 0, number_types.Uint32Flags)  # Metadata.buffer
        if index in buffers:
            yield _bytes(entry, 0), _bytes(buffers[index], 0)  # Metadata.name, Buffer.data


def _slot(field: int) -> int:
    """Where a flat buffer's table keeps the offset of its field of that position."""
    return 4 + 2 * field


def _tables(parent: table.Table, field: int) -> list[table.Table]:
    if not (offset := parent.Offset(_slot(field))):
        return []
    places = (parent.Vector(offset) + 4 * index for index in range(parent.VectorLen(offset)))
    return [table.Table(parent.Bytes, parent.Indirect(place)) for place in places]


def _bytes(parent: table.Table, field: int) -> bytes:
    offset = parent.Offset(_slot(field))
    return bytes(parent.String(parent.Pos + offset)) if offset else b""
