"""TFLite files are small, and making them so changes no answer."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from toolkit.network.checkpoint import load_checkpoint
from toolkit.network.fused import QUANTIZED, fuse
from toolkit.simulator.faces import drawn_faces
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import Conversion, converter
from toolkit_export.run.runners.host import open_runner

MOST_BYTES_BEYOND_THE_WEIGHTS = 36_000


def test_a_packed_tflite_file_is_small_aligned_and_the_same(tmp_path, monkeypatch):
    fused, faces = fuse(load_checkpoint(None)), drawn_faces(8, 0)[0]
    metadata = {"contract": fused.contract.model_dump_json()}
    conversion = Conversion(Source(fused, fused.contract, QUANTIZED, faces, metadata), "tflite")
    packed, plain = tmp_path / "packed.tflite", tmp_path / "plain.tflite"

    conversion.write("int8", packed)
    content = np.frombuffer(packed.read_bytes(), np.uint8)
    weights = sum(p.numel() for p in fused.get_submodule(QUANTIZED).parameters() if p.ndim > 1)
    in_float = [p for name, p in fused.named_parameters() if not name.startswith(QUANTIZED)]
    weights += 4 * sum(p.numel() for p in in_float)
    assert len(content) - weights < MOST_BYTES_BEYOND_THE_WEIGHTS

    model = schema.Model.GetRootAs(content)
    buffers = [model.Buffers(index) for index in range(model.BuffersLength())]
    starts = [b.DataAsNumpy().ctypes.data - content.ctypes.data for b in buffers if b.DataLength()]
    assert {start % 16 for start in starts} == {0}

    monkeypatch.setattr(converter("tflite"), "pack", flatbuffer_utils.convert_object_to_bytearray)
    conversion.write("int8", plain)
    np.testing.assert_equal(open_runner(packed)(faces), open_runner(plain)(faces))
