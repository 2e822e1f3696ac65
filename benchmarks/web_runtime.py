"""The npm package's runtime against onnxruntime-web: the download, and the time to a first answer.

    npm install --prefix build/ort onnxruntime-web
    python -m benchmarks.web_runtime BUNDLE build/ort/node_modules/onnxruntime-web

Each runs the bundle's main model on one thread of a worker, in a new browser context with an empty
cache. They take turns, and onnxruntime-web gets its smallest build.
"""

import argparse
import gzip
import json
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright
from toolkit_export.bindings.web import static_files
from toolkit_export.bundle.folder import Bundle, open_bundle
from toolkit_export.run.lanes.browser import OFFLINE_FLAGS, find_chromium
from toolkit_export.run.lanes.hardware import this_machine
from toolkit_export.run.web.runtime import VERSION, Files, content_of
from toolkit_export.run.web.server import Site, serving

_ORT_FILES = ("ort.wasm.bundle.min.mjs", "ort-wasm-simd-threaded.wasm")
# Each defines `run`, which gives the first output's values.
_LITERT = """
import { download } from "./engine/download.js";
import { Engine, startRuntime } from "./engine/litert.js";
const [file] = await Promise.all([download("model"), startRuntime()]);
const engine = await Engine.open(file);
const run = async () => (await engine.run({ [input]: values }))[output];
"""
_ORT = """
import * as ort from "./ort.wasm.bundle.min.mjs";
ort.env.wasm.numThreads = 1;
const session = await ort.InferenceSession.create("model");
const run = async () =>
  (await session.run({ [input]: new ort.Tensor(values, shape) }))[output].data;
"""
_TIMING = """
postMessage([...(await run())]);
for (let i = 0; i < 100; i++) await run();
const start = performance.now();
for (let i = 0; i < 200; i++) await run();
postMessage((performance.now() - start) / 200);
"""
_PAGE = """() => new Promise((resolve, reject) => {
  const start = performance.now(), worker = new Worker("worker.js", { type: "module" });
  worker.onerror = ({ message }) => reject(new Error(message));
  worker.onmessage = ({ data: answer }) => {
    const first = performance.now() - start;
    worker.onmessage = ({ data: later }) => resolve([answer, first, later]);
  };
})"""


def site(bundle: Bundle, files: Files, model: Path, opening: str) -> Site:
    (given,), output = bundle.contract.inputs, bundle.contract.output_names[0]
    inputs = f"""
    const [input, output, shape] = {json.dumps([given.name, output, [1, *given.shape]])};
    const values = new Float32Array({given.size}).map((_, i) => (i * 7) % 251);
    """
    worker = (inputs + opening + _TIMING).encode()
    return Site(files | {"index.html": b"", "worker.js": worker, "model": model})


def visit(browser: Browser, url: str) -> tuple[list[float], float, float, set[str]]:
    """The answer, milliseconds to it and for each later one, and the files that were loaded."""
    with browser.new_context() as context:
        loaded: set[str] = set()
        page = context.new_page()
        page.goto(url)
        context.on("request", lambda request: loaded.add(request.url.removeprefix(url)))
        answer, first, later = page.evaluate(_PAGE)
    return answer, first, later, loaded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path, help="with TFLite and ONNX files")
    parser.add_argument("onnxruntime", type=Path, help="the folder of the npm package")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    bundle = open_bundle(options.bundle)
    version = json.loads((options.onnxruntime / "package.json").read_text())["version"]
    theirs: Files = {name: options.onnxruntime / "dist" / name for name in _ORT_FILES}
    sites = (
        site(bundle, static_files(bundle), bundle.model_path("tflite"), _LITERT),
        site(bundle, theirs, bundle.model_path("onnx"), _ORT),
    )
    with serving(sites[0]) as first, serving(sites[1]) as second, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=OFFLINE_FLAGS)
        rounds = []
        for number in range(options.rounds):
            order = -1 if number % 2 else 1
            rounds.append([visit(browser, url) for url in (first, second)[::order]][::order])
        print(f"{this_machine()}, Chromium {browser.version}; medians of {options.rounds} rounds")

    times = np.array([[one[1:3] for one in pair] for pair in rounds])  # round, runtime, figure
    for side, name in enumerate((f"LiteRT.js {VERSION}", f"onnxruntime-web {version}")):
        answer, _, _, loaded = rounds[0][side]
        contents = [content_of(sites[side].files[path]) for path in loaded]
        size, packed = sum(map(len, contents)), sum(len(gzip.compress(c)) for c in contents)
        first_ms, later_ms = np.median(times[:, side], axis=0)
        print(
            f"{name}: {size:,} bytes, {packed:,} with gzip; first answer in {first_ms:.0f} ms, "
            f"later ones in {later_ms:.2f} ms; it starts {np.round(answer[:3], 2).tolist()}"
        )
    ratios = np.median(times[:, 1] / times[:, 0], axis=0)
    print(
        f"onnxruntime-web takes {ratios[0]:.2f} times as long at first, and {ratios[1]:.2f} later"
    )


if __name__ == "__main__":
    main()
