"""Exported npm packages as a developer meets them: types, a bundler, and plain static files."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

import toolkit_export as export
from tests.export.conftest import Toys
from toolkit_export.base.errors import InputError
from toolkit_export.bindings.web import write_static
from toolkit_export.run.runners.host import open_runner
from toolkit_export.run.web import runtime

pytestmark = pytest.mark.web

STRICT = {
    **dict.fromkeys(("strict", "noEmit", "exactOptionalPropertyTypes", "noImplicitOverride"), True),
    **{"target": "es2023", "module": "nodenext", "lib": ["es2023", "dom"], "types": []},
}
# Fails to compile unless the code has all that its declarations promise.
CONFORMS = """
import * as code from "./{0}/index.js";
code satisfies typeof import("./{0}/api.js");
"""
DRAWS = """
import type * as api from "./marks/api.js";
declare const sdk: typeof api;
const { box } = (await (await sdk.load(sdk.BoxesModel)).predict(new Image())).boxes[0];
const { picture } = await (await sdk.load(sdk.CopyModel)).predict(new Blob());
new ImageData(picture.data, box.width);
"""


def type_check(node, folder, files, code=0, **options):
    settings = {"compilerOptions": STRICT | options, "include": files}
    (folder / "tsconfig.json").write_text(json.dumps(settings))
    return node("tsc", cwd=folder, code=code)


def test_all_the_code_passes_tsc_and_a_wrong_type_does_not(
    bundle, toys, marks_for, node, repository, cli, tmp_path
):
    assert cli("demo", bundle.folder, "--out", tmp_path / "demo").code == 0
    shutil.rmtree(tmp_path / "demo/skintone")  # there, it holds LiteRT's code too
    shutil.copytree(bundle.folder / "app/web", tmp_path / "demo/skintone")
    shutil.copytree(toys.folder / "app/web", tmp_path / "toys")
    shutil.copytree(marks_for("tflite").folder / "app/web", tmp_path / "marks")
    shutil.copytree(runtime.ENGINE.parent, tmp_path / "lanes")
    (tmp_path / "node_modules").symlink_to(repository / "node_modules")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "skin.ts").write_text(CONFORMS.format("demo/skintone"))
    (tmp_path / "toys.ts").write_text(CONFORMS.format("toys"))
    (tmp_path / "marks.ts").write_text(CONFORMS.format("marks") + DRAWS)
    type_check(node, tmp_path, ["**/*"], checkJs=True)

    with (tmp_path / "demo/skintone/skin/ranking.js").open("a") as file:
        file.write('labAt({ barLab: "pale" }, 0);')
    assert "ranking.js" in type_check(node, tmp_path, ["**/*"], code=1, checkJs=True)


def test_the_lock_file_pins_the_runtime_that_setup_installs(repository):
    locked = json.loads((repository / "package-lock.json").read_text())["packages"]
    for name, (sha512, _) in runtime.PACKAGES.items():
        entry = locked[f"node_modules/@litertjs/{name}"]
        assert (entry["version"], entry["integrity"]) == (runtime.VERSION, f"sha512-{sha512}")
    assert f"LiteRT.js {runtime.VERSION} " in (runtime.ENGINE / "host.js").read_text()
    assert not any("resolved" in entry for entry in locked.values())


@pytest.fixture(scope="module")
def vite_app(bundle, node, clean, repository, tmp_path_factory):
    """A new app with the packed package, whose code is the manual's two examples."""
    app = tmp_path_factory.mktemp("vite")
    (app / "package.json").write_text('{"name": "shop", "type": "module"}')
    packed = node("npm", "pack", bundle.folder / "app/web", cwd=app).strip()
    node("npm", "install", "--prefer-offline", "--ignore-scripts", packed, cwd=app)
    (example,) = re.findall(r"```js\n(.*?)```", (bundle.folder / "app/README.md").read_text(), re.S)
    first, live = re.findall(r"```js\n(.*?)```", (repository / "docs/apps.md").read_text(), re.S)
    assert example == first
    (app / "public").mkdir()
    clean.save(app / "public/selfie.png")
    (app / "main.ts").write_text(
        'const photo = await (await fetch("selfie.png")).blob();\n'
        "console.log = (...said) => document.body.append(JSON.stringify(said));\n"
        f"{first}const video = photo;\n{live}document.title = 'ended';"
    )
    (app / "index.html").write_text('<body><script type="module" src="/main.ts"></script>')
    return app


def test_an_app_gets_types_that_refuse_a_colour_before_the_refusal_is_checked(vite_app, node):
    (vite_app / "careless.ts").write_text(
        'import { SkinTone } from "skintone-web";\n'
        "(await (await SkinTone.load()).estimate(new Blob())).lab;"
    )
    faults = type_check(node, vite_app, ["*.ts"], code=1).splitlines()
    assert {line.partition("(")[0] for line in faults if "error" in line} == {"careless.ts"}
    assert "'lab' does not exist on type 'Refused'" in "".join(faults)


@contextmanager
def vite(repository, app, *arguments):
    command = [repository / "node_modules/.bin/vite", *arguments, "--host=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, cwd=app, stdout=subprocess.PIPE, text=True) as server:
        try:
            lines = (re.sub(r"\x1b\[\d+m", "", line) for line in server.stdout)
            yield next(found[0] for line in lines if (found := re.search(r"http://\S+", line)))
        finally:
            server.terminate()


@pytest.mark.parametrize("mode", ["dev", "preview"])
def test_the_packed_package_works_in_a_fresh_vite_app(
    mode, vite_app, node, repository, chromium, model, clean
):
    if mode == "preview":
        node("vite", "build", "--base=/shop/", cwd=vite_app)
        assert len([*vite_app.glob("dist/assets/*.wasm")]) == 1
    with vite(repository, vite_app, mode, "--base=/shop/") as url, chromium.new_page() as page:
        page.goto(url)
        expect(page).to_have_title("ended")
        lab, shade = json.loads(page.inner_text("body"))
    expected = model.predict(np.asarray(clean))
    assert np.linalg.norm([lab[part] for part in "lab"] - expected.lab) < 1  # each finds its eyes
    assert shade in [match.name for match in expected.ranking().matches[:2]]


@pytest.fixture(scope="module")
def toy_page(toys, serve, chromium, tmp_path_factory):
    site = tmp_path_factory.mktemp("static")
    write_static(toys, site / "toys")
    shutil.copytree(toys.folder / "verify", site / "verify")
    with chromium.new_page() as page:
        page.goto(serve(runtime.files_below(site, "") | {"index.html": b""}))
        page.evaluate("async () => { window.toys = await import('./toys/index.js') }")
        yield page


def test_any_models_typed_outputs_are_pythons(toys, toy_page):
    pair = toys.models["Pair"]
    case = {name: values[:1] for name, values in pair.inputs().items()}
    outputs, kinds, refusal, no_photo, closed = toy_page.evaluate(
        """async ({ view, tint, serial }) => {
          const model = await toys.load(toys.PairModel);
          const inputs = { view: Uint8Array.from(view), tint: Float32Array.from(tint) };
          inputs.serial = Int32Array.from(serial);
          const { mask, mean, label, following } = await model.run(inputs);
          const refusal = await model.run({ ...inputs, tint: new Float32Array(2) }).catch(String);
          const noPhoto = await model.predict(new ImageData(4, 4)).catch(String);
          model.close();
          return [
            { mask: [...mask], mean: [...mean], label, following },
            [mask, mean, label].map((value) => value.constructor.name),
            refusal,
            noPhoto,
            await model.run(inputs).catch(String),
          ];
        }""",
        {name: values.ravel().tolist() for name, values in case.items()},
    )
    for name, values in open_runner(pair.model_path("tflite"))(case).items():
        np.testing.assert_allclose(outputs[name], values.ravel(), atol=1e-5)
    assert outputs["following"] == 2**30 + 1
    assert kinds == ["Int32Array", "Float32Array", "Number"]
    assert refusal == "RangeError: Got 2 values of tint; give 3."
    assert "takes no photo by itself" in no_photo
    assert "has been closed" in closed


def test_check_passes_any_packages_self_test_and_its_browser_lane(toys, toy_page, tmp_path):
    results = tmp_path / "results.json"
    results.write_text(toy_page.evaluate("toys.selfTest('verify').then(JSON.stringify)"))
    report = export.check_bundle(toys, Toys.gates, ["browser"], results=[results])
    assert [(v.model, v.lane, v.status) for v in report.verdicts] == [
        (model, lane, "passed") for lane in ("web", "browser") for model in toys.models
    ]
    assert "is not served" in toy_page.evaluate("toys.selfTest('elsewhere').catch(String)")


def test_static_files_replace_nothing(toys, tmp_path):
    with pytest.raises(InputError, match="exists already"):
        write_static(toys, tmp_path)
