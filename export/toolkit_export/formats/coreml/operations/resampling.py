"""Operations that read a picture between its pixels."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from torch.nn import functional

from toolkit_export.base.batches import Array
from toolkit_export.formats.coreml.operations.arrays import tensor

_OUTSIDE = {
    "constant": "zeros",
    "border": "border",
    "reflection": "reflection",  # which coremltools chooses when corners are aligned
    "symmetric": "reflection",  # and when they are not
}


def _upsample(x: Array, factors: tuple[Any, Any], **method: Any) -> Any:
    """The factors only set the size. Where the samples fall follows from that size."""
    size = np.floor(np.multiply(factors, x.shape[-2:], dtype=np.float32)).astype(int).tolist()
    planes = tensor(x if x.ndim == 4 else x.reshape(1, -1, *x.shape[-2:]))
    return functional.interpolate(planes, size, **method).reshape(*x.shape[:-2], *size)


def _nearest(x: Array, scale_factor_height: float, scale_factor_width: float) -> Any:
    return _upsample(x, (scale_factor_height, scale_factor_width), mode="nearest")


def _bilinear(
    x: Array, scale_factor_height: float, scale_factor_width: float, align_corners: bool
) -> Any:
    factors = scale_factor_height, scale_factor_width
    return _upsample(x, factors, mode="bilinear", align_corners=bool(align_corners))


def _resample(
    x: Array,
    coordinates: Array,
    sampling_mode: Literal["bilinear", "nearest"],
    padding_mode: Literal["constant", "border", "reflection", "symmetric"],
    padding_value: Literal[0],
    coordinates_mode: Literal["normalized_minus_one_to_one"],
    align_corners: bool,
) -> Any:
    return functional.grid_sample(
        tensor(x), tensor(coordinates), sampling_mode, _OUTSIDE[padding_mode], bool(align_corners)
    )


def _affine(
    x: Array,
    transform_matrix: Array,
    output_height: int,
    output_width: int,
    sampling_mode: Literal["bilinear"],
    padding_mode: Literal["constant"],
    padding_value: Literal[0],
    coordinates_mode: Literal["normalized_minus_one_to_one"],
    align_corners: bool,
) -> Any:
    matrices = tensor(transform_matrix).reshape(-1, 2, 3).expand(len(x), 2, 3)
    size = [*x.shape[:2], int(output_height), int(output_width)]
    grid = functional.affine_grid(matrices, size, bool(align_corners))
    return functional.grid_sample(tensor(x), grid, align_corners=bool(align_corners))


OPERATIONS: dict[str, Callable[..., Any]] = {
    "affine": _affine,
    "resample": _resample,
    "upsample_bilinear": _bilinear,
    "upsample_nearest_neighbor": _nearest,
}
