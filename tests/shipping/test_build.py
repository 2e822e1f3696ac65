"""`toolkit build`: the project's file, what is converted again, and each model's own limits."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from PIL import Image

import toolkit
from toolkit.shipping.project import read_project
from toolkit_export.base.errors import GateError, InputError
from toolkit_export.base.files import checksums
from toolkit_export.networks.fingerprint import state_of, trace_of
from toolkit_export.networks.loading import load_network, own_imports
from toolkit_export.networks.pictures import generated_pictures
from toolkit_export.project import cache

NETS = """import os
import torch
from torch import nn
import layers

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.head = nn.Conv2d(3, 8, 3), nn.Conv2d(8, 4, 3)
        self.load_state_dict(torch.load("weights.pt"))
        self.options = layers.Options()
        self.table = torch.tensor([1.0, 2.0, 3.0, 4.0])
        self.ceiling = 1e6

    def forward(self, x):
        x = self.head(layers.activate(self.stem(x))).mean((2, 3))
        return {"scores": x * self.table * self.options.gain + float(os.environ.get("SHIFT", 0))}

def other():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 3, 3, padding=1), nn.ReLU(), nn.Conv2d(3, 3, 1))
"""
LAYERS = """import torch
SLOPE = 0.1

class Options:
    gain = 2.0

def activate(x):
    return torch.nn.functional.leaky_relu(x, SLOPE)
"""
TOP = 'name = "Shop"\ntargets = ["onnx"]\nprecision = "float32"\n'
NET = '[models.Net]\nmodel = "nets.py:Net"\ntask = "tensors"\nphotos = "faces"\nsize = 8\n'
OTHER = NET.replace("nets.py:Net", "nets.py:other").replace("Net", "Other")
SKIN = '[models.SkinTone]\nmodel = "starter"\n'


def save_weights(seed):
    torch.manual_seed(seed)
    layers = {"stem": torch.nn.Conv2d(3, 8, 3), "head": torch.nn.Conv2d(8, 4, 3)}
    torch.save(torch.nn.ModuleDict(layers).state_dict(), "weights.pt")


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def write(*parts):
    Path("toolkit.toml").write_text("".join(parts))


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    (tmp_path / "desk/faces").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "desk")
    for index, pixels in enumerate(generated_pictures(16, 8, 8, seed=5)):
        Image.fromarray(pixels).save(f"faces/{index}.bmp")
    Path("nets.py").write_text(NETS)
    Path("layers.py").write_text(LAYERS)
    save_weights(0)
    write(TOP, NET)


@pytest.fixture
def converts(cli):
    """Build, and tell whether anything was converted."""

    def build(*arguments):
        outcome = cli("build", *arguments)
        assert outcome.code == 0, outcome.err
        return "Converting" in outcome.err

    return build


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOP + NET + "max-size = 5", "line 9: There is no key `max-size` .* mean `max-size-kb`"),
        (TOP + NET + "max_size_kb = 5", "line 9: .* mean `max-size-kb`"),
        (TOP + NET + "max-size-kb = -1", "line 9: `max-size-kb` is -1"),
        (TOP + NET + "max-size-kb = true", "line 9: `max-size-kb` takes no true"),
        (TOP + NET + 'max-size-kb = "big"', "line 9: The setting `max-size-kb` is 'big'"),
        (TOP + NET + "mean = [\n1,\n2,\n]\n", "line 9: `mean` is"),
        (TOP + NET + "limits = { a = -1 }", "line 9: `limits` has 'a=-1'"),
        (TOP + NET + "ios = 17", r"line 9: There is no key `ios` in \[models.Net\]"),
        (TOP + NET + "bar-length = 5", "line 9: `bar-length` does not go with nets.py:Net"),
        (TOP + SKIN + "size = 8", "line 6: `size` does not go with starter"),
        (TOP + OTHER + "\n# photos\n" + NET.replace("faces", "face"), "line 14: There is no face"),
        (TOP + NET.replace("tensors", "tensor"), "line 6: The setting `task` is 'tensor'"),
        (TOP + NET.replace("s.Net", 's."My net"'), "line 4: .*'My net'"),
        (TOP + NET + NET.replace("s.Net", "s.net"), "line 9: In an app, net would have another"),
        (TOP + NET.replace("s.Net", "s.FaceFinder") + SKIN, "line 4: In an app, FaceFinder"),
        (TOP + SKIN.replace("SkinTone", "Skin"), r"line 4: .* table is \[models.SkinTone\]"),
        (TOP + '[models.Net]\ntask = "tensors"', r"line 4: \[models.Net\] needs a `model`"),
        (TOP + '[models]\nmodel = "starter"', "line 5: Give each model a table"),
        (TOP.replace("targets", "target") + NET, "line 2: .* mean `targets`"),
        (TOP.replace("onnx", "tf") + NET, "line 2: Choose one or more targets .* not tf"),
        (TOP + NET + "size = 9", r"is not TOML: .*line 9|is not TOML: .*end of document"),
        (TOP, "needs targets, .* and then a table"),
    ],
)
def test_a_mistake_is_refused_with_its_line(text, message):
    Path("toolkit.toml").write_text(text, "utf-8-sig", newline="\r\n")
    with pytest.raises(InputError, match=message):
        read_project(Path("toolkit.toml"))


def fingerprint():
    with own_imports():
        network = load_network("nets.py:Net", "tensors")
        return state_of(network), trace_of(network, {"0": np.ones((1, 3, 8, 8), np.float32)})


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("layers.py", "leaky_relu(x, SLOPE)", "elu(x, SLOPE)"),  # code in another file
        ("layers.py", "SLOPE = 0.1", "SLOPE = 0.2"),  # a global, in a file of the same length
        ("layers.py", "gain = 2.0", "gain = 3.0"),  # inside an object of any kind
        ("nets.py", "3.0, 4.0", "3.0, 5.0"),  # a tensor that is no weight
        ("nets.py", "1e6", "1e7"),  # an attribute that this case does not reach
        ("nets.py", "Conv2d(8, 4, 3)", "Conv2d(8, 4, 3, padding=1)"),
        ("nets.py", '"scores"', '"logits"'),
    ],
)
def test_a_change_to_what_a_network_computes_changes_its_fingerprint(file, old, new):
    before = fingerprint()
    edit("nets.py", "def other():", "def other():\n    print('another network')")
    edit("layers.py", "import torch", "# A comment.\nimport torch")
    assert fingerprint() == before
    edit(file, old, new)
    assert fingerprint() != before


def test_a_reused_model_has_todays_lines_in_any_function(converts, monkeypatch, tmp_path):
    def lines():
        return {*json.loads(Path("bundle/bundle.json").read_text())["files"]["onnx"]["lines"]}

    monkeypatch.setenv("TOOLKIT_CACHE", str(tmp_path / "cache"))
    assert converts() and {"layers.py:8", "nets.py:16"} <= (before := lines())
    edit("layers.py", "import torch", "# A comment.\nimport torch")
    assert not converts() and lines() == before - {"layers.py:8"} | {"layers.py:9"}


def test_only_a_model_that_changed_is_converted_again(converts, monkeypatch, tmp_path):
    monkeypatch.setenv("TOOLKIT_CACHE", str(tmp_path / "cache"))
    assert converts()
    first = checksums(Path("bundle"))
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "moved", copy_function=shutil.copyfile))
    assert not converts("--out", "again") and checksums(Path("again")) == first

    def repaint():
        stamp = Path("faces/3.bmp").stat()
        Image.new("RGB", (8, 8), "red").save("faces/3.bmp")
        os.utime("faces/3.bmp", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))

    def install():
        (tmp_path / "site/library-2.dist-info").mkdir(parents=True)
        monkeypatch.syspath_prepend(tmp_path / "site")

    def damage():
        for path in cache.models_folder().rglob("*.onnx"):
            path.write_bytes(b"")

    changes = {
        "weights": lambda: save_weights(1),
        "code": lambda: edit("layers.py", "SLOPE = 0.1", "SLOPE = 0.2"),
        "environment": lambda: monkeypatch.setenv("SHIFT", "1"),
        "photo": repaint,
        "setting": lambda: write(TOP, NET, "std = 0.5"),
        "packages": install,
        "toolkit": lambda: monkeypatch.setattr("toolkit.shipping.building.sources", lambda _: []),
        "damage": damage,
    }
    for kind, change in changes.items():
        change()
        assert converts(), kind
        assert not converts(), kind
    settings = {"task": "tensors", "photos": "faces", "size": 8, "std": "0.5", "name": "Net"}
    with own_imports():
        fresh = toolkit.export_network(
            "nets.py:Net", target="onnx", precision="float32", out="fresh", **settings
        )
    edit("toolkit.toml", 'name = "Shop"', "")
    assert not converts("--out", "unnamed")
    assert checksums(Path("unnamed")) == checksums(fresh.folder)


def test_the_cache_holds_no_photo_and_is_bounded_listed_and_cleared(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("TOOLKIT_CACHE", str(tmp_path / "cache"))
    write(TOP, NET, OTHER)
    bundle = toolkit.build()
    kept = {p.name for p in cache.models_folder().rglob("*") if p.is_file()} - {"probe.npz"}
    records = {"bundle.json", "lines.json"}
    assert kept == records | {"Net.onnx", "Other.onnx", "inputs.npy", "expected.npz"}
    photos = {Image.open(path).tobytes() for path in Path("faces").iterdir()}
    generated = bundle.inputs()["image"]
    assert not photos & {case.tobytes() for case in generated}
    for path in cache.models_folder().rglob("probe.npz"):
        np.testing.assert_allclose(np.load(path)["0"][0].T * 255, generated[0].swapaxes(0, 1), 1e-5)
    assert "2 converted models" in cli("cache", "list").out

    old = cache.models_folder() / "old"
    old.mkdir()
    os.utime(old, (time.time() - 31 * 24 * 3600,) * 2)
    write(TOP, NET)
    assert [*toolkit.build().models] == ["Net"] and not old.exists()
    assert "2 converted models" in cli("cache", "list").out
    monkeypatch.setattr(cache, "MOST_BYTES", 1)
    toolkit.build()
    assert "1 converted models" in cli("cache", "clear").out
    assert not cache.models_folder().exists()


def test_the_skin_model_comes_first_and_every_model_has_its_own_gates(cli, converts, model):
    Path("shades.csv").write_text("sku,name,L,a,b\n007,Sand,60,10,15\n1e3,Cocoa,35,10,12\n")
    write(TOP, NET, "max-latency-ms = 1e-6\n", SKIN, 'shades = "shades.csv"\n')
    project = Path("toolkit.toml").resolve()
    os.chdir("..")
    bundle = toolkit.build(project)
    assert bundle.folder == project.with_name("bundle") and not converts(project)
    assert [*bundle.models] == ["SkinTone", "FaceFinder", "SkinReference", "PhotoQuality", "Net"]
    loaded = toolkit.load(bundle.folder, name="SkinTone")
    assert (loaded.shades.columns, loaded.colour_id) == ({"sku": ["007", "1e3"]}, model.colour_id)
    report = toolkit.check(bundle.folder, cases=8, max_latency_ms=10_000)
    leading = {v.model: v.findings[0].name for v in report.verdicts if v.status == "passed"}
    assert leading.keys() == bundle.models.keys()
    assert (leading["SkinTone"], leading["Net"]) == ("lab mean ΔE", "scores mean relative error")
    assert [v.model for v in report.latency if v.status == "failed"] == ["Net"]
    assert [v.model for v in toolkit.check(bundle.folder, cases=8).latency] == ["Net"]

    edit(project, "Shop", "Store")
    outcome = cli("build", project)
    assert outcome.code == 2 and "holds the project Shop, and this is Store" in outcome.err
    project.with_name("shades.csv").write_text("name,L,a,b\nOne,200,1,1\n")
    assert "shades.csv has 1 bad row" in cli("build", project, "--overwrite").err


@pytest.mark.skipif(sys.platform == "darwin", reason="a Mac times Core ML")
def test_a_stored_budget_that_nothing_timed_is_no_pass(cli):
    write('targets = ["coreml"]\nprecision = "float32"\n', NET, "max-latency-ms = 1000\n")
    assert cli("check", toolkit.build().folder).code == 3


def test_a_limit_can_be_tightened_and_never_loosened():
    measure = "scores mean relative error"
    write(TOP.replace("float32", "auto"), NET, f'limits = {{ "{measure}" = 1e-5 }}')
    bundle = toolkit.build()
    file = bundle.record.files["onnx"]
    assert file.precision == "float32" and "limit 1e-05" in file.rejected["float16"]
    assert toolkit.check("bundle").verdicts[0].findings[0].limit == 1e-5
    edit("bundle/bundle.json", f'"{measure}": 0.00001', f'"{measure}": 1')
    assert toolkit.check("bundle").verdicts[0].findings[0].limit == 1e-4
    for limit, message in (f"{measure}=0.2", "only be tightened"), ("x=0", f"  {measure} = 0.0001"):
        write(TOP, NET, f'limits = ["{limit}"]')
        with pytest.raises(InputError, match=message):
            toolkit.build()


def test_a_module_is_kept_in_float_in_every_format():
    top = TOP.replace("float32", "int8").replace("onnx", "all") + "ios = 17\n"
    write(top, NET, 'keep-float = ["stme"]')
    with pytest.raises(InputError, match=r"line 5: .*`stme`.* mean `stem`"):
        toolkit.build()
    edit("toolkit.toml", "stme", "stem")
    for target, file in toolkit.build().record.files.items():
        assert file.multiply_adds.int8 == 4 * 4 * 4 * 8 * 9 < file.multiply_adds.total, target


@pytest.mark.parametrize("command", ["build", "export"])
def test_reports_tell_of_a_pass_a_failure_and_a_mistake(command, cli):
    own = ["nets.py:other", "--target=onnx", "--precision=float32", "--task=tensors", "--size=8"]
    for limit, photos, code, status, tag in (
        (100, "faces", 0, "passed", "system-out"),
        (0.1, "faces", 1, "failed", "failure"),
        (100, "none", 2, "not run", "error"),
    ):
        write(TOP, OTHER.replace("faces", photos), f"max-size-kb = {limit}")
        given = [*own, "--photos", photos, "--max-size-kb", limit] if command == "export" else []
        outcome = cli(command, *given, "--json", "--junit", "j.xml", "--markdown", "m.md")
        document, markdown = json.loads(outcome.out), Path("m.md").read_text("utf-8")
        assert (outcome.code, document["status"]) == (code, status)
        assert ElementTree.parse("j.xml").find(f".//testcase/{tag}") is not None
        if code == 0:
            (file,) = document["files"]
            assert file["size"] == Path("bundle", file["path"]).stat().st_size
        assert [".onnx | float32 |", "max-size-kb is 0.1", "none"][code] in markdown


def test_every_model_that_fails_is_named_and_nothing_is_written():
    write(TOP, NET, "max-size-kb = 0.1\n", OTHER, "max-size-kb = 0.1\n")
    with pytest.raises(GateError, match=r"Net: The onnx float32 file has .*\nOther: The onnx"):
        toolkit.build()
    assert not Path("bundle").exists()


@pytest.mark.slow
def test_another_process_in_another_folder_writes_the_same_bytes(tmp_path):
    """There the models are converted in the other order."""
    top = 'name = "Shop"\ntargets = "all"\nios = 17\n'
    write(top, NET, OTHER)
    ours = toolkit.build().folder
    there = shutil.copytree(".", tmp_path / "else/where", ignore=shutil.ignore_patterns("bundle"))
    (there / "first.toml").write_text(top + OTHER)
    script = "import toolkit; toolkit.build('first.toml'); toolkit.build()"
    apart = {"TOOLKIT_CACHE": str(tmp_path / "cache"), "PYTHONHASHSEED": "7", "TZ": "Etc/GMT-14"}
    subprocess.run([sys.executable, "-c", script], cwd=there, env=os.environ | apart, check=True)
    assert checksums(there / "bundle") == checksums(ours)
    assert "shop-react-native" in (ours / "app/react-native/package.json").read_text()
    assert b"conversion_date" not in next(ours.rglob("model.mlmodel")).read_bytes()
