"""Reads a TFLite file's metadata without LiteRT, which has no build for some platforms."""

import struct
from pathlib import Path

from flatbuffers import number_types, table

from toolkit_export.formats.embedded import Pairs


def read(path: Path) -> Pairs:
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
