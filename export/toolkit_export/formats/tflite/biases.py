"""Keeps quantized biases inside int32.

A bias's step is that of the layer's input times that of its channel's weights. Training leaves some
channels with weights near 1e-9, and ai-edge-quantizer 0.10 then lets the bias wrap round without a
word, which makes MobileNetV3 wholly wrong.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from ai_edge_litert.tools import flatbuffer_utils

_MOST_STEPS = 2**30  # half of int32, which also has to hold the products
# Which inputs are the activations and the bias, and which axis of the weights counts channels.
_LAYOUTS = {
    "CONV_2D": (0, 2, 0),
    "DEPTHWISE_CONV_2D": (0, 2, 3),
    "FULLY_CONNECTED": (0, 2, 0),
    "TRANSPOSE_CONV": (2, 3, 0),
}


def make_room_for_biases(model: Any, ranges: Mapping[str, Any]) -> None:
    """Raise one weight of each such channel. Its result moves by under 0.01% of its bias."""

    def constant(tensor: Any) -> Any:
        data = model.buffers[tensor.buffer].data
        return None if data is None else np.frombuffer(bytes(data), np.float32).copy()

    for graph in model.subgraphs:
        for op in graph.operators:
            kind = flatbuffer_utils.opcode_to_name(model, op.opcodeIndex)
            first, last, axis = _LAYOUTS.get(kind, (0, len(op.inputs), 0))
            if last >= len(op.inputs) or op.inputs[last] < 0:
                continue
            x, kernel, offsets = (graph.tensors[op.inputs[i]] for i in (first, 1, last))
            seen, weights, bias = ranges.get(x.name.decode()), constant(kernel), constant(offsets)
            if not seen or weights is None or bias is None:
                continue
            step = (max(seen["max"].max(), 0) - min(seen["min"].min(), 0)) / 255
            if not step:
                continue
            channels = np.moveaxis(weights.reshape(kernel.shape), axis, 0)
            least = 127 * np.abs(bias) / (step * _MOST_STEPS)
            faint = np.abs(channels).reshape(len(channels), -1).max(axis=1) < least
            channels[(faint, *[0] * (channels.ndim - 1))] = least[faint]
            model.buffers[kernel.buffer].data = weights.view(np.uint8)
