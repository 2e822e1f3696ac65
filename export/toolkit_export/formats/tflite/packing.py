"""Writes a TFLite model in fewer bytes, with every operator and value unchanged."""

from typing import Any

import flatbuffers
import numpy as np

from toolkit_export.base.batches import Array

_BUFFER_ALIGNMENT = 16  # bytes


def pack(model: Any) -> bytes:
    """The model's file. Only the tensors of its signature keep a name."""
    for graph in model.subgraphs:
        for tensor in graph.tensors:
            tensor.name = None
            if tensor.shape is not None:  # as an array, it can be shared
                tensor.shape = np.asarray(tensor.shape, np.int32)
            if tensor.quantization is not None and tensor.quantization.scale is None:
                tensor.quantization = None
    for buffer in model.buffers:
        if buffer.data is not None:
            buffer.data = np.frombuffer(bytes(buffer.data), np.uint8)
    for signature in model.signatureDefs:
        for entry in (*signature.inputs, *signature.outputs):
            model.subgraphs[signature.subgraphIndex].tensors[entry.tensorIndex].name = entry.name
    builder = _SharingBuilder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


class _SharingBuilder(flatbuffers.Builder):  # type: ignore[misc]
    """Stores equal arrays once: shapes, constants, and the 64-bit zero point of every channel."""

    def __init__(self) -> None:
        super().__init__()
        self._offsets: dict[tuple[str, bytes], int] = {}

    def CreateNumpyVector(self, x: Array) -> int:
        key = x.dtype.str, x.tobytes()
        if key not in self._offsets:
            if x.dtype == np.uint8:  # the generated code ignores the schema's `force_align`
                self.Prep(_BUFFER_ALIGNMENT, x.nbytes)
            self._offsets[key] = super().CreateNumpyVector(x)
        return self._offsets[key]
