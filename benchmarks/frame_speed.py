"""From a frame to ranked shades in four languages, against BlazeFace and the stock ResNet.

python -m benchmarks.frame_speed BUNDLE BLAZEFACE_TFLITE

The bundle needs the tflite and coreml targets, and shades. BlazeFace is
modules/face_detection/face_detection_short_range.tflite in the mediapipe 0.10.14 wheel. It needs
Chromium, `toolkit setup browser`, and the toolchains that `tests/apps/toolchains.py` installs.

Each language has a program in frames/, which runs the routes in turns on one thread. Given a
frame's width, height and layout, and a number of seconds, it prints a line for each turn: the
route's number, the left eye's x and y, and the microseconds for a frame.

The stock route does the least that gives shades: one sample for each of BlazeFace's pixels, the
best anchor without merging its neighbours, no advice, and shades in order of plain distance.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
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
from playwright.sync_api import sync_playwright

from benchmarks.frames.timing import turns
from benchmarks.speed import Bare
from toolkit.domain.contract import SIZE
from toolkit.network.skin_net import Architecture, SkinNet
from toolkit_export.base.console import track
from toolkit_export.base.files import cache_folder
from toolkit_export.base.silence import silenced
from toolkit_export.bindings.web import static_files
from toolkit_export.bundle.folder import Bundle, open_bundle
from toolkit_export.run.lanes.browser import OFFLINE_FLAGS, find_chromium
from toolkit_export.run.web.runtime import files_below
from toolkit_export.run.web.server import Site, serving

Program = Callable[[int, int, str, float], str]

SIZES = {"640x480": (480, 640), "1080p": (1080, 1920), "12 MP": (3024, 4032)}  # once upright
_HERE = Path(__file__).resolve().parent / "frames"
_APPS = _HERE.parents[1] / "tests/apps"
_TOOLS = cache_folder() / "toolchains/bin"


def write_frames(folder: Path) -> None:
    """matplotlib's portrait, and the same moved by 4% of the eye distance.

    For the phones it lies on its side, as a sensor gives it.
    """
    portrait = Image.open(str(get_sample_data("grace_hopper.jpg", asfileobj=False)))
    for width, height in SIZES.values():
        for number, left in enumerate((14, 17.5)):
            part = portrait.resize((width, width * 5 // 4), box=(left, 0, left + 480, 600))
            above = (height - part.height, 0), (0, 0), (0, 0)
            upright = np.pad(np.asarray(part), above, mode="edge")
            stored = Image.fromarray(np.rot90(upright))
            levels = stored.convert("YCbCr")
            chroma = np.asarray(levels.reduce(2))[..., 1:]
            layouts = {
                "RGBA": Image.fromarray(upright).convert("RGBA").tobytes(),
                "BGRA": stored.convert("RGBA").tobytes("raw", "BGRA"),
                "420": levels.getchannel(0).tobytes() + chroma.tobytes(),
            }
            for layout, content in layouts.items():
                (folder / f"{width}-{number}.{layout}").write_bytes(content)


def write_stock_route(folder: Path, blazeface: Path) -> None:
    shutil.copy(blazeface, folder / "BlazeFace.tflite")
    anchors = [
        np.repeat((np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) * 128 / cells, each, 0)
        for cells, each in ((16, 2), (8, 6))
    ]
    np.savetxt(folder / "anchors.txt", np.vstack(anchors).ravel(), "%g")  # x, y of each in turn
    with silenced():
        resnet = Bare(SkinNet(Architecture(trunk="resnet16")))
        stock = litert_torch.convert(resnet, (torch.zeros(1, SIZE, SIZE, 3),))
        stock.export(str(folder / "ResNet.tflite"))


def write_runtime(folder: Path, bundle: Bundle) -> None:
    """The package's models, and LiteRT's C library, which stands in for the phones' runtimes."""
    for model in bundle.models.values():
        shutil.copy(model.model_path("tflite"), folder)
    shutil.copy(str(files("ai_edge_litert") / "libLiteRt.so"), folder)
    options = f"-O2 -shared -fPIC -L. -lLiteRt -Wl,-rpath,{folder} -o liblitert.so".split()
    _run(folder, "gcc", _APPS / "litert/litert.c", *options)


def _run(folder: Path, *command: object) -> str:
    done = subprocess.run([*map(str, command)], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


@contextmanager
def swift(folder: Path, bundle: Bundle) -> Iterator[Program]:
    module = f'module LiteRT {{ header "{_APPS / "litert/include/litert.h"}" }}'
    (folder / "module.modulemap").write_text(module)
    core = sorted(bundle.folder.glob("app/ios/Sources/SkinToneKit/Core/*.swift"))
    options = f"-O -wmo -I. -L. -llitert -Xlinker -rpath={folder} -o timing".split()
    _run(folder, _TOOLS / "with-swift", "swiftc", *core, _HERE / "Timing.swift", *options)
    yield partial(_run, folder, _TOOLS / "with-swift", "./timing")


@contextmanager
def kotlin(folder: Path, bundle: Bundle) -> Iterator[Program]:
    module = bundle.folder / "app/android/src/main/kotlin"
    sources = [module / "skintone/core", module / "skintone/BitmapReader.kt", _HERE / "Timing.kt"]
    sources += [*module.glob("toolkit/bindings/*.kt"), _APPS / "kotlin/Desktop.kt"]
    _run(folder, _TOOLS / "javac", "-d", "classes", *_APPS.glob("standins/android/**/*.java"))
    options = ["-J-XX:TieredStopAtLevel=1", "-cp", "classes", "-include-runtime", "-d", "app.jar"]
    _run(folder, _TOOLS / "kotlinc", *options, *sources)
    options = ["-XX:+UseSerialGC", "--enable-native-access=ALL-UNNAMED", "-cp", "classes:app.jar"]
    yield partial(_run, folder, _TOOLS / "java", *options, "skintone.core.TimingKt")


@contextmanager
def javascript(folder: Path, bundle: Bundle) -> Iterator[Program]:
    site = static_files(bundle) | files_below(folder, "files/")
    site |= {"index.html": b"", "timing.js": _HERE / "timing.js"}
    script = """(given) => new Promise((onmessage, onerror) => {
      const worker = new Worker("timing.js", { type: "module", name: JSON.stringify(given) });
      Object.assign(worker, { onmessage, onerror });
    }).then(({ data, target }) => (target.terminate(), data))"""
    with serving(Site(site)) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=OFFLINE_FLAGS)
        page = browser.new_page()
        page.goto(url)
        yield lambda *given: page.evaluate(script, given)


@contextmanager
def python(folder: Path, bundle: Bundle) -> Iterator[Program]:
    yield lambda *given: "\n".join(turns(folder, bundle.folder, *given))


LANGUAGES = {
    "Swift": (swift, ("BGRA", "420")),
    "Kotlin": (kotlin, ("BGRA", "420")),
    "JavaScript": (javascript, ("RGBA",)),
    "Python": (python, ("RGBA",)),
}


def cells(printed: str, width: int) -> list[str]:
    """The routes' medians. The first half of the turns is left out, for compilers to warm up."""
    lines = np.loadtxt(printed.splitlines())
    if np.ptp(lines[:, 1:3], axis=0).max() > width / 25:
        raise SystemExit("The routes found different eyes, so their times cannot be compared.")
    times = lines[:, 3].reshape(-1, 4)
    stock, least, *ours = np.median(times[len(times) // 2 :], axis=0)
    return [f"{stock:,.0f}", f"{least:,.0f}", *(f"{one:,.0f} ({stock / one:.1f})" for one in ours)]


def rows(folder: Path, bundle: Bundle, language: str, seconds: float) -> Iterator[str]:
    build, layouts = LANGUAGES[language]
    with build(folder, bundle) as program:
        for layout, size in track([(one, size) for one in layouts for size in SIZES], language):
            figures = cells(program(*SIZES[size], layout, seconds), SIZES[size][0])
            name = f"{language}, {layout.replace('420', '4:2:0')}" if layouts[1:] else language
            yield f"| {' | '.join([name, size, *figures])} |"


def main(bundle: Path, blazeface: Path, seconds: float = 3) -> None:
    opened = open_bundle(bundle.resolve())
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_frames(folder)
        write_stock_route(folder, blazeface)
        write_runtime(folder, opened)
        table = [row for language in LANGUAGES for row in rows(folder, opened, language, seconds)]
    print("| µs (times as fast) | Frame | Stock | Stock, one sample | `estimate` | `follow` |")
    print("|---|---|---|---|---|---|", *table, sep="\n")


if __name__ == "__main__":
    typer.run(main)
