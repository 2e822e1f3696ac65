"""Named inputs from an `.npz` file, and generated ones that stand in for them in a bundle."""

import math
import zipfile
import zlib
from pathlib import Path

import numpy as np

from toolkit_export.base.batches import Array, as_input
from toolkit_export.base.errors import InputError
from toolkit_export.networks.pictures import generated_pictures

MOST_BYTES = 2_000_000_000  # unpacked

_ADVICE = "Save one array for each input, with the cases first: `numpy.savez(path, name=array)`."


def read_arrays(path: Path) -> dict[str, Array]:
    """Floats become float32, and all else keeps its type, if a model file can take it."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        if size > MOST_BYTES:
            raise InputError(
                f"{path} unpacks to {size:,} bytes; the limit is {MOST_BYTES:,}. Save fewer cases."
            )
        with np.load(path) as file:
            arrays = {name: np.asarray(values) for name, values in file.items()}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError):
        raise InputError(f"{path} is not a whole .npz file of numbers. {_ADVICE}") from None
    shapes = {name: values.shape for name, values in arrays.items()}
    if len({shape[:1] for shape in shapes.values()}) != 1 or () in shapes.values():
        raise InputError(f"The arrays in {path} have the shapes {shapes}. {_ADVICE}")
    for name, values in arrays.items():
        if is_pictures(values):
            continue
        if values.dtype.kind not in "fiub" or not values.size:
            raise InputError(f"`{name}` in {path} holds no real numbers. {_ADVICE}")
        arrays[name] = values[:, None] if values.ndim == 1 else values
        in_a_file = as_input(name, arrays[name], is_whole(values))
        arrays[name] = arrays[name] if is_whole(values) else in_a_file
        if not np.isfinite(arrays[name]).all():
            raise InputError(f"`{name}` in {path} holds NaN or infinity. Leave those cases out.")
    return arrays


def is_pictures(values: Array) -> bool:
    return values.dtype == np.uint8 and values.shape[3:] == (3,) and values.size > 0


def is_whole(values: Array) -> bool:
    """Whether it holds whole numbers or flags, and no pictures."""
    return values.dtype.kind != "f" and not is_pictures(values)


def generated_like(values: Array, count: int, seed: int) -> Array:
    """Pictures of the same size, or noise with each channel's mean and standard deviation.

    Noise for whole numbers or flags keeps to the values that occur, since they may be indices.
    """
    if is_pictures(values):
        return generated_pictures(count, values.shape[1], values.shape[2], seed)
    others = (0, *range(2, values.ndim))
    mean, std = values.mean(others, keepdims=True), values.std(others, keepdims=True)
    random = np.random.default_rng(seed)
    # Half of the variance is common to a case's channel, so that cases still differ when pooled.
    shapes = (count, *mean.shape[1:]), (count, *values.shape[1:])
    noise = sum(random.uniform(-1, 1, shape) for shape in shapes) * math.sqrt(3 / 2)
    generated: Array = mean + std * noise
    if values.dtype.kind != "f":
        known: Array = np.unique(values)
        return known[np.searchsorted(known[1:] / 2 + known[:-1] / 2, generated)]
    return (np.abs(generated) if values.min() >= 0 else generated).astype(np.float32)
