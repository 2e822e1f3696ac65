"""The packaged face finder, computed in NumPy so that predicting with a bundle needs no PyTorch.

toolkit/network/finder.py defines the network, and a test holds the two to the same answers.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

from export.contract import Array
from toolkit.assets import FINDER
from toolkit.photos.align import Pixels

PROPOSAL_REACH = 8.0  # pixels that one unit of a head's output moves an eye
EYE_REACH = 2.0

_STRIDES = (2, 2, 2, 1, 2, 1)


def run(view: Pixels) -> dict[str, Array]:
    """The outputs for one view, (1, 64, 64, 3)."""
    cells = np.log(view[0] / np.float32(8) + 1)
    for index, stride in enumerate(_STRIDES):
        cells = _stage(f"cells.{index}", np.pad(cells, ((1, 1), (1, 1), (0, 0))), stride)
    whole = _stage("whole.1", _stage("whole.0", cells, 1), 1)
    beliefs = {"scores": cells, "face": whole, "covered": whole}
    return {name: 0.5 + np.tanh(_head(name, maps) / 2) / 2 for name, maps in beliefs.items()} | {
        "proposals": _weights()["anchors"] + PROPOSAL_REACH * _head("proposals", cells),
        "eyes": _weights()["expected"] + EYE_REACH * _head("eyes", whole),
    }


def _stage(name: str, maps: Array, stride: int) -> Array:
    """A convolution of (H, W, C) maps, its batch norm and ReLU6."""
    kernel = _weights()[f"convolutions.{name}.0.weight"]
    gain, bias, mean, variance = (
        _weights()[f"convolutions.{name}.1.{part}"]
        for part in ("weight", "bias", "running_mean", "running_var")
    )
    windows = sliding_window_view(maps, kernel.shape[2:], (0, 1))[::stride, ::stride]
    sums = np.tensordot(windows, kernel, ((2, 3, 4), (1, 2, 3)))
    return np.asarray(((sums - mean) * (gain / np.sqrt(variance + 1e-5)) + bias).clip(0, 6))


def _head(name: str, maps: Array) -> Array:
    weight, bias = _weights()[f"{name}.weight"], _weights()[f"{name}.bias"]
    return np.asarray(maps @ weight.reshape(len(bias), -1).T + bias).reshape(1, -1)


@cache
def _weights() -> dict[str, Array]:
    return load_file(FINDER)
