import numpy as np
import torch
from ai_edge_litert.tools import flatbuffer_utils
from torch import nn

import toolkit_export as export
from tests.export.toys import contract_of
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import convert
from toolkit_export.run.runners.host import open_runner


class Cuts(nn.Module):
    def forward(self, picture):
        rows = picture[:, 2:9]  # read twice, so it has to stay
        return {
            "window": picture[:, 3:7, 1:5, 1:],
            "left": rows[:, :, :4, 1:][:, 3:],
            "rows": -rows,
        }


def test_a_cut_along_several_axes_is_one_slice_of_the_same_values(tmp_path):
    pictures = np.random.default_rng(0).integers(0, 256, (4, 10, 8, 3)).astype(np.float32)
    wanted = Cuts()(torch.tensor(pictures))
    picture = export.Image(name="picture", shape=(10, 8, 3))
    contract = contract_of(picture, **{name: v.shape[1:] for name, v in wanted.items()})
    path = tmp_path / "cuts.tflite"
    convert(Source(Cuts().eval(), contract), "tflite", "float32", path)

    for name, values in open_runner(path)(pictures).items():
        np.testing.assert_array_equal(values, wanted[name])
    model = flatbuffer_utils.read_model(str(path))
    names = [
        flatbuffer_utils.opcode_to_name(model, op.opcodeIndex)
        for op in model.subgraphs[0].operators
    ]
    assert names.count("SLICE") == 3
