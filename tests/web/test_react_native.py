"""Bundles' React Native packages: typed, bundled by Metro, compiled by Hermes, and run.

Node runs the bundle. The native modules are stand-ins, with the real TFLite runtime behind them.
"""

import base64
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import toolkit_export as export
from tests.apps import marks
from tests.apps.frames import assert_pythons_answers, frames
from tests.apps.photos import answer, clip, whole_photos
from tests.export.conftest import Toys
from tests.web.conftest import text
from tests.web.test_answers import marked
from tests.web.test_packages import CONFORMS, type_check
from tests.web.test_predicting import PREDICT
from toolkit_export.run.runners.host import open_runner
from toolkit_export.run.web.runtime import files_below

pytestmark = pytest.mark.web

HERE = Path(__file__).parent / "react_native"
# VisionCamera's name for each layout of a pixel, where X is a byte that means nothing.
FORMATS = {"BGRX": "bgra", "RGBX": "rgba", "RGB": "rgb"}
FOLLOW = "([frame, known]) => skinTone.follow(source(frame), known ?? undefined).then(told)"


class Phone:
    """The other end of phone.js."""

    def __init__(self, process):
        self.process, self.models = process, {}

    def evaluate(self, script, argument=None):
        message = {"script": script, "argument": argument}
        while True:
            print(json.dumps(message), file=self.process.stdin, flush=True)
            request = json.loads(self.process.stdout.readline())
            if not request.keys() - {"value"}:
                return request.get("value")
            message = self.create(request["create"]) if "create" in request else self.use(**request)

    def create(self, content):
        model = Interpreter(model_content=base64.b64decode(content))
        model.allocate_tensors()
        self.models[id(model)] = model
        inputs, outputs = (
            [
                {"name": t["name"], "dataType": t["dtype"].__name__, "shape": t["shape"].tolist()}
                for t in tensors
            ]
            for tensors in (model.get_input_details(), model.get_output_details())
        )
        return {"model": id(model), "inputs": inputs, "outputs": outputs}

    def use(self, model, run=None):
        if run is None:
            del self.models[model]
            return None
        model = self.models[model]
        for tensor, content in zip(model.get_input_details(), run, strict=True):
            values = np.frombuffer(base64.b64decode(content), tensor["dtype"])
            model.set_tensor(tensor["index"], values.reshape(tensor["shape"]))
        model.invoke()
        return [text(model.get_tensor(t["index"]).tobytes()) for t in model.get_output_details()]


@pytest.fixture(scope="module")
def app(bundle, toys, marks_for, node, repository, tmp_path_factory):
    """Three packages, packed and installed in a new app, as Metro bundles it for release."""
    app, tools = tmp_path_factory.mktemp("app"), (repository / "node_modules").resolve()
    (app / "package.json").write_text('{"name": "shop"}')
    packages = (one.folder / "app/react-native" for one in (bundle, toys, marks_for("tflite")))
    packed = node("npm", "pack", *packages, cwd=app)
    options = "--prefer-offline", "--ignore-scripts", "--no-audit", "--legacy-peer-deps"
    node("npm", "install", *options, *packed.split(), cwd=app)
    for package, name in ("", "Platform"), ("-nitro-modules", "NitroModules"):
        folder = app / f"node_modules/react-native{package}"
        folder.mkdir()
        (folder / "index.js").write_text(f"exports.{name} = globalThis.{name};")
    preset = [f"{tools}/@react-native/babel-preset", {"unstable_transformProfile": "hermes-stable"}]
    (app / "babel.config.json").write_text(json.dumps({"presets": [preset]}))
    settings = {  # only where the tools are, and that nothing is cached outside the app
        "watchFolders": [f"{tools}/metro-runtime", f"{tools}/@babel/runtime"],
        "resolver": {"nodeModulesPaths": [str(tools)], "useWatchman": False},
        "cacheStores": [],
        "fileMapCacheDirectory": str(app),
    }
    (app / "metro.config.json").write_text(json.dumps(settings))
    shutil.copy(HERE / "app.js", app)
    node("metro", "build", "app.js", "--out=bundle.js", "--platform=android", "-j=1", cwd=app)
    return app / "bundle.js"


@pytest.fixture(scope="module")
def phone(app):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node", HERE / "phone.js", app], **pipes) as process:
        phone = Phone(process)
        phone.evaluate("async () => { globalThis.skinTone = await skin.SkinTone.load() }")
        yield phone


def as_frame(pixels, layout="BGRX", padding=0, mirrored=False):
    height, width, _ = pixels.shape
    planes = np.dstack([pixels[:, ::-1] if mirrored else pixels, np.full_like(pixels[..., 0], 7)])
    rows = planes[..., [*map("RGBX".index, layout)]].reshape(height, -1)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    frame = {"pixelFormat": f"rgb-{FORMATS[layout]}-8-bit", "isMirrored": mirrored}
    return frame | as_bytes(rows, width) | {"bytesPerRow": rows.shape[1]}


def as_bytes(pixels, width=None):
    return {
        "width": width or pixels.shape[1],
        "height": len(pixels),
        "data": text(pixels.tobytes()),
    }


def estimate(phone, source, eyes=(), reference=None):
    given = dict(zip(("left", "right"), ({"x": x, "y": y} for x, y in eyes), strict=False))
    script = """([pixels, ...more]) => skinTone
      .estimate(source(pixels), ...more.map((value) => value ?? undefined)).then(told, String)"""
    return phone.evaluate(script, [source, given or None, marked(reference)])


def test_the_code_and_the_manuals_examples_fit_the_real_libraries_types(
    bundle, toys, node, repository, tmp_path
):
    for name, one in {"skin": bundle, "toys": toys}.items():
        shutil.copytree(one.folder / "app/react-native", tmp_path / name)
        (tmp_path / f"{name}.ts").write_text(CONFORMS.format(name))
    (example,) = re.findall(r"```ts\n(.*?)```", (repository / "docs/apps.md").read_text(), re.S)
    (tmp_path / "manual.ts").write_text(example)
    shutil.copy(HERE / "globals.d.ts", tmp_path)
    (tmp_path / "node_modules").symlink_to(repository / "node_modules")
    options = {"checkJs": True, "lib": ["es2023"], "module": "preserve"}
    options["paths"] = {"skintone-react-native": ["./skin/api.d.ts"]}

    def faults():  # the libraries' own come from React and React Native, which are not installed
        lines = type_check(node, tmp_path, ["**/*"], code=1, **options).splitlines()
        return [line for line in lines if re.match(r"(?!\S*node_modules/)\S", line)]

    assert faults() == []
    planted = {
        "skin/engine/litert.js": ("content, []", 'content, ["tpu"]'),
        "skin/engine/picture.js": ("rgb-bgra-8-bit", "bgra"),
        "skin/skin/ranking.js": ("export function", "new ImageData(1, 1);\nexport function"),
        "manual.ts": ("follow(frame)", "follow({ ...frame, data: new Float32Array(3) }.data)"),
    }
    for name, (right, wrong) in planted.items():
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(right, wrong, 1))
    assert {fault.partition("(")[0] for fault in faults()} == planted.keys()


def test_hermes_compiles_the_bundle(app, repository):
    compiler = repository / "node_modules/hermes-compiler/hermesc/linux64-bin/hermesc"
    bytecode = app.with_suffix(".hbc")
    subprocess.run([compiler, "-O", "-w", "-emit-binary", "-out", bytecode, app], check=True)
    assert bytecode.read_bytes().startswith(bytes.fromhex("c61fbc03c103191f"))


def test_the_package_shares_all_but_the_engine_and_the_pixels_with_the_web(bundle):
    ours, web = (files_below(bundle.folder / "app" / name, "") for name in ("react-native", "web"))
    own = {Path(name).stem for name in ours if ours[name].read_bytes() != web[name].read_bytes()}
    assert own == {"package", "urls", "start", "calls", "download", "host", "litert", "picture"}
    assert not any(name.endswith(".tflite") for name in ours)


def test_whole_photos_and_camera_frames_get_pythons_answers(phone, model):
    cases = [one for one in frames(["rgb"]) if one.orientation == 1 or one.name in clip()]
    answers = []
    for index, one in enumerate(cases):
        layout = [*FORMATS, None][index % 4]
        given = one.upright, layout, 12 * (index % 3), index % 5 == 0
        source = as_frame(*given) if layout else as_bytes(one.upright)
        if one.name in clip():
            answers.append(phone.evaluate(FOLLOW, [source, marked(one.reference)]))
        else:
            answers.append(estimate(phone, source, one.eyes, one.reference))
    assert_pythons_answers(answers, cases, model)


def test_frames_of_any_size_get_pythons_predictions(phone, marks_for):
    cases = marks.frames()
    photos = [(as_frame(one.upright), *one.size) for one in cases]
    script = f"(given) => ({PREDICT})(marks, source, given)"
    answers = phone.evaluate(script, [[*marks.MODELS], photos, marks.GRID])
    marks.assert_right_predictions(answers, cases, marks_for("tflite"))


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"pixelFormat": "yuv-420-8-bit-full"}, 'TypeError: .* pixelFormat: "rgb"'),
        ({"orientation": "left"}, "TypeError: .* enablePhysicalBufferRotation"),
        ({"isValid": False}, "PictureError: .* disposed of"),
        ({"height": 5}, "PictureError: .* too few bytes"),
        ({"bytesPerRow": 0}, "PictureError: .* too few bytes"),
        ({"pixelFormat": None, "width": 7}, "RangeError: Got 96 bytes for 7 x 4"),
        ({"pixelFormat": None, "width": -6, "height": -4}, "RangeError"),
    ],
)
def test_pixels_that_cannot_be_read_are_refused_with_the_cure(phone, change, error):
    assert re.match(error, estimate(phone, as_frame(np.zeros((4, 6, 3), np.uint8)) | change))


def test_pixels_from_0_to_1_never_pass_for_a_picture(phone, model):
    head = whole_photos()["head"]
    floats, viewed, url, run = phone.evaluate(
        """async (given) => {
          const { width, height, data } = source(given);
          const floats = Float32Array.from(data, (level) => level / 255);
          const model = await skin.load(skin.SkinToneModel);
          const image = floats.slice(0, skin.SkinToneModel.inputs[0].size);
          const calls = [
            skinTone.estimate({ width, height, data: floats }),
            skinTone.estimate({ width, height, data: new Uint8Array(floats.buffer) }),
            skinTone.estimate("file:///selfie.jpg"),
            model.run({ image }).finally(model.close),
          ];
          return Promise.all(calls.map((call) => call.catch(String)));
        }""",
        as_bytes(head),
    )
    assert "from 0 to 1" in floats and "from 0 to 1" in run
    assert "Give 3 or 4 for each pixel" in viewed and "Give a frame" in url
    for cast in np.uint8(head / 255), np.uint8(np.rint(head / 255)):
        told, pythons = estimate(phone, as_bytes(cast)), answer(model, cast)
        assert told.get("reason") == pythons.get("reason")
        assert "reason" in told or told["advice"] == ["too_dark"]


def test_any_models_outputs_are_pythons_and_outlive_the_next_run_and_the_model(toys, phone):
    pair, loaded = toys.models["Pair"], len(phone.models)
    cases = {name: values[:2] for name, values in pair.inputs().items()}
    *answers, closed = phone.evaluate(
        """async (cases) => {
          const [model, other] = [await toys.load(toys.PairModel), await toys.load(toys.ToyModel)];
          const outputs = await Promise.all([0, 1].map((i) => model.run({
            view: Uint8Array.from(cases.view[i]),
            tint: Float32Array.from([9, ...cases.tint[i]]).subarray(1),
            serial: Int32Array.from(cases.serial[i]),
          })));
          const image = new Uint8Array(toys.ToyModel.inputs[0].size);
          const last = other.run({ [toys.ToyModel.inputs[0].property]: image }).catch(String);
          for (const one of [model, other, other]) one.close();
          const plain = (one) => ({ ...one, mask: [...one.mask], mean: [...one.mean] });
          return [...outputs.map(plain), await last];
        }""",
        {name: values.reshape(2, -1).tolist() for name, values in cases.items()},
    )
    for name, values in open_runner(pair.model_path("tflite"))(cases).items():
        actual = np.reshape([one[name] for one in answers], values.shape)
        np.testing.assert_allclose(actual, values, rtol=0, atol=1e-5)
    assert "has been closed" in closed
    assert phone.evaluate("async () => 0") == 0 and len(phone.models) == loaded


def test_check_passes_the_self_test_of_the_skin_models(bundle, phone, serve, cli, tmp_path):
    url = serve(files_below(bundle.folder / "verify", ""))
    results = phone.evaluate("(url) => skin.selfTest(url)", url)
    (tmp_path / "results.json").write_text(json.dumps(results))
    outcome = cli("check", bundle.folder, "--results", tmp_path / "results.json", "--json")
    verdicts = [(v["model"], v["lane"], v["status"]) for v in json.loads(outcome.out)["parity"]]
    assert verdicts == [(name, "react-native", "passed") for name in bundle.models]
    assert "is not served (status 404)" in phone.evaluate(
        "(url) => skin.selfTest(url).catch(String)", f"{url}elsewhere"
    )


def test_an_emulators_self_test_of_any_models_passes_and_is_not_timed(toys, phone, serve, tmp_path):
    script = """(url) => {
      const { constants } = Platform;
      Platform.constants = { Model: "sdk_gphone64_arm64" };
      return toys.selfTest(url).finally(() => Object.assign(Platform, { constants }));
    }"""
    results = phone.evaluate(script, serve(files_below(toys.folder / "verify", "")))
    (tmp_path / "results.json").write_text(json.dumps(results))
    options = {"results": [tmp_path / "results.json"], "max_latency_ms": 1000}
    report = export.check_bundle(toys, Toys.gates, [], **options)
    assert {verdict.median_ms for verdict in report.latency} == {None}
    assert [(v.model, v.status) for v in report.verdicts] == [(m, "passed") for m in toys.models]
