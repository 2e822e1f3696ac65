"""The packaged face finder, computed in NumPy so that predicting with a bundle needs no PyTorch.

toolkit/network/finder.py defines the network, and a test holds the two to the same answers.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file
from toolkit_export.base.batches import Array

from toolkit.assets import FINDER
from toolkit.photos.align import Pixels

PROPOSAL_REACH = 8.0  # pixels that one unit of a head's output moves an eye
EYE_REACH = 2.0

_STRIDES = (2, 2, 2, 1, 2, 1)


def run(view: Pixels) -> dict[str, Array]:
    """The outputs for one view, (1, 64, 64, 3)."""
    cells = np.log(view[0] / np.float32(8) + 1)
    for index, stride in enumerate(_STRIDES):
        cells = _stage(f"cells.{index}", cells, stride, padding=1)
    whole = _stage("whole.1", _stage("whole.0", cells, 1, padding=0), 1, padding=0)
    beliefs = {"scores": cells, "face": whole, "covered": whole}
    return {name: 0.5 + np.tanh(_head(name, maps) / 2) / 2 for name, maps in beliefs.items()} | {
        "proposals": _weights()["anchors"] + PROPOSAL_REACH * _head("proposals", cells),
        "eyes": _weights()["expected"] + EYE_REACH * _head("eyes", whole),
    }


def _stage(name: str, maps: Array, stride: int, padding: int) -> Array:
    """A convolution of (H, W, C) maps, its batch norm and ReLU6."""
    kernel, bias = _folded(name)
    side, inside = len(maps) + 2 * padding, slice(padding, padding + len(maps))
    padded = np.zeros((side, side, maps.shape[2]), np.float32)
    padded[inside, inside] = maps
    windows = sliding_window_view(padded, kernel.shape[:3])[::stride, ::stride]
    sums = windows.reshape(len(windows) ** 2, -1) @ kernel.reshape(-1, len(bias)) + bias
    return np.asarray(sums.clip(0, 6).reshape(len(windows), len(windows), -1))


@cache
def _folded(name: str) -> tuple[Array, Array]:
    """A stage's kernel, (H, W, in, out), and its bias, with the batch norm in them."""
    parts = ("0.weight", "1.weight", "1.bias", "1.running_mean", "1.running_var")
    kernel, gain, bias, mean, variance = (_weights()[f"convolutions.{name}.{p}"] for p in parts)
    gain = gain / np.sqrt(variance + 1e-5)
    return np.ascontiguousarray(kernel.transpose(2, 3, 1, 0) * gain), bias - mean * gain


def _head(name: str, maps: Array) -> Array:
    weight, bias = _weights()[f"{name}.weight"], _weights()[f"{name}.bias"]
    return np.asarray(maps @ weight.reshape(len(bias), -1).T + bias).reshape(1, -1)


@cache
def _weights() -> dict[str, Array]:
    return load_file(FINDER)
