"""Files are small, and making them so changes no answer."""

import numpy as np
import pytest
from ai_edge_litert.tools import flatbuffer_utils

from export.convert.conversion import FORMATS, convert, converter
from export.convert.source import Source
from export.run.runners.host import open_runner
from toolkit.network.checkpoint import load_checkpoint
from toolkit.network.fused import QUANTIZED, fuse
from toolkit.simulator.faces import drawn_faces

MOST_BYTES_BEYOND_THE_WEIGHTS = 38_000
UNPACKED = {
    "tflite": {"pack": flatbuffer_utils.convert_object_to_bytearray},
    "coreml": {"pack": lambda model: model, "_store_sparsely": lambda model, _: model},
}


@pytest.mark.parametrize("target", UNPACKED)
def test_an_int8_file_is_little_more_than_its_weights(target, tmp_path, monkeypatch):
    fused, faces = fuse(load_checkpoint(None)), drawn_faces(8, 0)[0]
    metadata = {"contract": fused.contract.model_dump_json()}
    source = Source(fused, fused.contract, QUANTIZED, faces, metadata)
    packed, plain = (tmp_path / f"{name}{FORMATS[target].suffix}" for name in ("packed", "plain"))

    convert(source, target, "int8", packed)
    size = sum(file.stat().st_size for file in (packed, *packed.rglob("*")) if file.is_file())
    weights = sum(p.numel() for p in fused.get_submodule(QUANTIZED).parameters() if p.ndim > 1)
    assert size - weights < MOST_BYTES_BEYOND_THE_WEIGHTS

    for name, stand_in in UNPACKED[target].items():
        monkeypatch.setattr(converter(target), name, stand_in)
    convert(source, target, "int8", plain)
    np.testing.assert_equal(open_runner(packed)(faces), open_runner(plain)(faces))
