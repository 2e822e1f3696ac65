"""Reads the metadata that a model file embeds, on any platform and without its runtime."""

import struct
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from google.protobuf import empty_pb2, message, unknown_fields

from toolkit_export.base.errors import InputError
from toolkit_export.formats import Target

Pairs = Iterable[tuple[bytes, bytes]]


def embedded_metadata(path: Path, target: Target) -> dict[str, str]:
    read = import_module(f"toolkit_export.formats.{target}.metadata").read
    try:
        return {key.decode(): value.decode(errors="replace") for key, value in read(path)}
    except (message.DecodeError, struct.error, OSError, TypeError, ValueError):
        raise InputError(f"{path} cannot be read as a {target} file. Export it again.") from None


def fields(encoded: bytes, number: int) -> list[bytes]:
    """The strings or messages under one field number of a protocol buffer."""
    every = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(encoded))
    return [field.data for field in every if field.field_number == number]


def entries(encoded: list[bytes]) -> Pairs:
    """The keys and values of a protocol buffer's map."""
    return [(b"".join(fields(entry, 1)), b"".join(fields(entry, 2))) for entry in encoded]
