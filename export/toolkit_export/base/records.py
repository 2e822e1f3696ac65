"""Versioned JSON files: read with a clear error, written whole."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from toolkit_export.base.errors import InputError
from toolkit_export.base.files import replacing


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, protected_namespaces=())


class StrictRecord(Record):
    """One in which an unknown field, NaN or infinity is damage."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


R = TypeVar("R", bound=Record)
MOST_BYTES = 500_000_000


def read_record(path: Path, kind: type[R], newest_format: int) -> R:
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(
                f"{path} has {size:,} bytes, and the limit is {MOST_BYTES:,}. "
                "Write each run into a file of its own, or export with fewer reference cases."
            )
        return parse_record(path.read_bytes(), path, kind, newest_format)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def parse_record(text: bytes | str, path: Path, kind: type[R], newest_format: int) -> R:
    """`path` is where the text came from."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: it is not JSON ({error}).") from None
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, int) and version > newest_format:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to {newest_format}. "
            "Upgrade the toolkit."
        )
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the top level"
        raise InputError(f"{path} is damaged: at {field}, {first['msg']}.") from None


def write_record(path: Path, record: Record, indent: int | None = 2) -> None:
    with replacing(path) as temporary:
        temporary.write_text(record.model_dump_json(indent=indent) + "\n", encoding="utf-8")
