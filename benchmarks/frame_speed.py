"""From a 640x480 frame to ranked shades: the Swift package against BlazeFace and the stock ResNet.

python -m benchmarks.frame_speed BUNDLE BLAZEFACE_TFLITE

The bundle needs the tflite and coreml targets, and shades. BlazeFace is
modules/face_detection/face_detection_short_range.tflite in the mediapipe 0.10.14 wheel. Both routes
are in one Swift program, FrameSpeed.swift, and run on one thread of LiteRT's C library. It needs
the toolchain that `python tests/apps/toolchains.py` installs.
"""

import shutil
import subprocess
import tempfile
from importlib.resources import files
from pathlib import Path

import toolkit_export  # noqa: F401  turns ONNX Runtime's telemetry off, so it must come first

# isort: split
import litert_torch
import numpy as np
import torch
import typer
from matplotlib.cbook import get_sample_data
from PIL import Image

from benchmarks.speed import Bare
from toolkit.domain.contract import SIZE
from toolkit.network.skin_net import Architecture, SkinNet
from toolkit_export.base.files import cache_folder
from toolkit_export.base.silence import silenced
from toolkit_export.bundle.folder import open_bundle

_HERE = Path(__file__).resolve().parent
_SHIM = _HERE.parent / "tests/apps/litert"


def write_frame(folder: Path) -> None:
    """matplotlib's portrait, lying on its side as a phone's sensor gives it, in two formats."""
    portrait = np.asarray(Image.open(str(get_sample_data("grace_hopper.jpg", asfileobj=False))))
    upright = np.pad(portrait[:, 16:-16], ((40, 0), (0, 0), (0, 0)), mode="edge")
    frame = Image.fromarray(np.rot90(upright))
    (folder / "frame.bgra").write_bytes(frame.convert("RGBA").tobytes("raw", "BGRA"))
    levels = frame.convert("YCbCr")
    chroma = np.asarray(levels.reduce(2))[..., 1:]
    (folder / "frame.420").write_bytes(levels.getchannel(0).tobytes() + chroma.tobytes())


def main(bundle: Path, blazeface: Path, rounds: int = 300) -> None:
    opened, swift = open_bundle(bundle.resolve()), cache_folder() / "toolchains/bin/with-swift"
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_frame(folder)
        for model in opened.models.values():
            shutil.copy(model.model_path("tflite"), folder)
        shutil.copy(blazeface, folder / "BlazeFace.tflite")
        shutil.copy(str(files("ai_edge_litert") / "libLiteRt.so"), folder)
        with silenced():
            resnet = Bare(SkinNet(Architecture(trunk="resnet16")))
            stock = litert_torch.convert(resnet, (torch.zeros(1, SIZE, SIZE, 3),))
            stock.export(str(folder / "ResNet.tflite"))

        subprocess.run(["gcc", "-O2", "-fPIC", "-c", _SHIM / "litert.c"], cwd=folder, check=True)
        module = f'module LiteRT {{ header "{_SHIM / "include/litert.h"}" }}'
        (folder / "module.modulemap").write_text(module)
        core = sorted(opened.folder.glob("app/ios/Sources/SkinToneKit/Core/*.swift"))
        options = f"-O -wmo -I. -L. litert.o -lLiteRt -Xlinker -rpath={folder} -o timing".split()
        build = [swift, "swiftc", *core, _HERE / "FrameSpeed.swift", *options]
        subprocess.run([*map(str, build)], cwd=folder, check=True)
        subprocess.run([swift, "./timing", str(rounds)], cwd=folder, check=True)


if __name__ == "__main__":
    typer.run(main)
