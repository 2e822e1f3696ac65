"""Gathers cases into batches. A large one lies on disk, so that memory follows one case."""

import mmap
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolkit_export.base.errors import InputError

Array = NDArray[Any]
Arrays = Mapping[str, Array]  # by tensor name; the first axis counts cases
Named = dict[str, Array]

MOST_BYTES_IN_MEMORY = 128_000_000  # of one output, for all cases


def unstacked(batch: Arrays) -> list[Named]:
    return [dict(zip(batch, case, strict=True)) for case in zip(*batch.values(), strict=True)]


def as_input(name: str, values: Array, integers: bool) -> Array:
    """In a file's type, int32 or float32. Nothing is cut or wrapped around to make it int32."""
    if not integers or values.dtype == np.int32:
        return np.asarray(values, np.int32 if integers else np.float32)
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int32)
    if (misfits := values[whole != values]).size:
        raise InputError(
            f"`{name}` holds {misfits[0]}, and a model file takes it as int32: whole numbers from "
            f"{-(2**31):,} to {2**31 - 1:,}. Number ids from 0, or give a measurement as floats."
        )
    return whole


def stacked(cases: list[Named]) -> Named:
    """Each output as (cases, ...), in int32 or float32."""
    kinds = {name: np.int32 if v.dtype.kind == "i" else np.float32 for name, v in cases[0].items()}
    return {name: np.stack([case[name] for case in cases], dtype=kinds[name]) for name in kinds}


def joined(parts: Iterable[Arrays], count: int) -> dict[str, Array]:
    """`count` cases, from batches that are read one after another."""
    held: dict[str, list[Array]] = {}
    files: dict[str, tuple[Any, Any, tuple[int, ...]]] = {}
    with ExitStack() as closing:
        for part in parts:
            for name, values in part.items():
                if name not in held and count * values[0].nbytes > MOST_BYTES_IN_MEMORY:
                    file = closing.enter_context(tempfile.TemporaryFile())
                    files[name] = file, values.dtype, (count, *values.shape[1:])
                held.setdefault(name, [])
                if name in files:
                    files[name][0].write(np.ascontiguousarray(values).data)
                else:
                    held[name].append(values)
        return {
            name: _OnDisk.of(*files[name]) if name in files else np.concatenate(batches)
            for name, batches in held.items()
        }


class _OnDisk(np.memmap[Any, Any]):
    """An array like any other. Going through it case by case leaves none of it in memory."""

    @classmethod
    def of(cls, file: Any, dtype: Any, shape: tuple[int, ...]) -> Array:
        file.flush()
        return cls(file, dtype, "r", shape=shape)

    def __iter__(self) -> Iterator[Any]:
        for index in range(len(self)):
            case = np.array(self[index])
            if (pages := getattr(self, "_mmap", None)) and hasattr(mmap, "MADV_DONTNEED"):
                pages.madvise(mmap.MADV_DONTNEED)
            yield case
