"""A bundle's int8 TFLite file against the stock route, on one thread, interleaved in one run.

python -m benchmarks.speed BUNDLE [--model CHECKPOINT]

The stock route is the paper-style ResNet with no post-processing, converted in float32 with the
converter's default settings.
"""

import tempfile
from pathlib import Path

import toolkit_export  # noqa: F401  turns ONNX Runtime's telemetry off, so it must come first

# isort: split
import litert_torch
import numpy as np
import onnxruntime
import torch
import typer
from numpy.typing import NDArray
from torch import Tensor, nn

from benchmarks.tflite_timing import Call, inference, interleaved
from toolkit.network.checkpoint import load_checkpoint
from toolkit.network.fused import fuse
from toolkit.network.heads import EulerHead
from toolkit.network.skin_net import Architecture, SkinNet
from toolkit.simulator.faces import drawn_faces
from toolkit_export.base.silence import silenced
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import convert

STOCK = "Stock route: ResNet, float32, LiteRT"
DEFAULT = "The bundle's file"
_RAW_OUTPUTS = ("mean", "sigma", "angles")


class Bare(nn.Module):
    """A network's learned layers, with nothing after them."""

    def __init__(self, network: SkinNet) -> None:
        super().__init__()
        assert isinstance(network.head, EulerHead)
        self.trunk, self.head = network.trunk, network.head
        self.eval()

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        return dict(zip(_RAW_OUTPUTS, self.head.components(self.trunk(image)), strict=True))


def stock_calls(picture: NDArray[np.float32], folder: Path) -> dict[str, Call]:
    resnet, example = Bare(SkinNet(Architecture(trunk="resnet16"))), torch.tensor(picture)
    litert_torch.convert(resnet, (example,)).export(str(folder / "stock.tflite"))
    torch.onnx.export(resnet, (example,), folder / "stock.onnx", input_names=["image"])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "stock.onnx", options)
    return {
        STOCK: inference((folder / "stock.tflite").read_bytes(), picture),
        "ResNet, float32, ONNX Runtime": lambda: session.run(None, {"image": picture}),
        "ResNet, float32, PyTorch": torch.inference_mode()(lambda: resnet(example)),
    }


def float_call(model: Path | None, picture: NDArray[np.float32], folder: Path) -> Call:
    """The model without its quantization."""
    fused = fuse(load_checkpoint(model))
    convert(Source(fused, fused.contract), "tflite", "float32", folder / "float.tflite")
    return inference((folder / "float.tflite").read_bytes(), picture)


def main(bundle: Path, model: Path | None = None, rounds: int = 300) -> None:
    torch.set_num_threads(1)
    opened = open_bundle(bundle)
    content = opened.model_path("tflite").read_bytes()
    picture = drawn_faces(1, seed=0)[0].astype(np.float32)
    with tempfile.TemporaryDirectory() as folder, silenced():
        calls = stock_calls(picture, Path(folder))
        calls["The same model, float32"] = float_call(model, picture, Path(folder))
        times = interleaved(calls | {DEFAULT: inference(content, picture)}, rounds)

    for name, microseconds in times.items():
        print(f"{name:40}{microseconds:8.1f} µs{times[STOCK] / microseconds:7.1f} times as fast")
    for file in opened.record.files.values():
        print(f"{file.path}, {file.precision}: {file.size / 1000:.0f} KB")


if __name__ == "__main__":
    typer.run(main)
