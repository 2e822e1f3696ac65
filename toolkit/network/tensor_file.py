"""Named tensors and a text in one safetensors file, with a digest that reveals damage."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from toolkit_export.base.errors import InputError
from toolkit_export.base.files import replacing


def write_tensors(path: Path, tensors: Mapping[str, Tensor], kind: str, text: str) -> None:
    packed = {name: values.cpu().contiguous() for name, values in tensors.items()}
    metadata = {_key(kind): text, "sha256": digest_of(packed, text)}
    with replacing(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(packed, metadata))


def is_kind(path: Path, kind: str) -> bool:
    """Whether `write_tensors` made this file, as this kind."""
    try:
        with safe_open(path, "pt") as file:
            return _key(kind) in (file.metadata() or {})
    except SafetensorError:
        return False


def read_tensors(path: Path, kind: str) -> tuple[dict[str, Tensor], str]:
    if path.is_dir():
        raise InputError(f"{path} is a folder, and a {kind} is one file from `toolkit train`.")
    if not path.is_file():
        raise InputError(f"There is no {kind} file at {path}. Check the path.")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if _key(kind) not in metadata:
                raise InputError(
                    f"{path} holds tensors, but is not a {kind} of this toolkit. "
                    "Use a file that `toolkit train` wrote."
                )
            # Copies, so that no mapping keeps the file open while it is replaced.
            tensors = {name: file.get_tensor(name).clone() for name in file.offset_keys()}
    except SafetensorError as error:
        raise InputError(
            f"{path} is cut off, damaged or not a {kind} ({error}). Only safetensors files that "
            "`toolkit train` wrote are read, never a pickle (.pt, .pth, .ckpt). "
            "Restore the file from a copy, or train again."
        ) from error
    text = metadata[_key(kind)]
    if metadata.get("sha256") != digest_of(tensors, text):
        raise InputError(
            f"{path} is damaged: its contents do not match their checksum. "
            "Restore the file from a copy, or train again."
        )
    return tensors, text


def _key(kind: str) -> str:
    return f"skintone-toolkit {kind}"


def digest_of(tensors: Mapping[str, Tensor], text: str) -> str:
    digest = hashlib.sha256(text.encode())
    for name, values in sorted(tensors.items()):
        digest.update(name.encode())
        digest.update(values.reshape(-1).view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
