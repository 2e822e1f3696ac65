import re
import shutil
import subprocess
from importlib.resources import files

import numpy as np
import pytest
from filelock import FileLock

import toolkit
from toolkit_export.base.files import cache_folder
from toolkit_export.bundle.folder import open_bundle


@pytest.fixture(scope="module")
def tool():
    """Run a launcher that toolchains.py has installed, and fail with its output if it fails."""
    launchers = cache_folder() / "toolchains/bin"
    assert (launchers / "with-swift").exists(), "Run `python tests/apps/toolchains.py` first."

    def run(name, *arguments, cwd=None):
        done = subprocess.run(
            [launchers / name, *arguments], cwd=cwd, capture_output=True, text=True, timeout=1200
        )
        assert done.returncode == 0, f"{name} failed:\n{done.stdout[-8000:]}\n{done.stderr[-8000:]}"
        return done.stdout

    return run


@pytest.fixture(scope="module")
def bundle(starter_bundle):
    return open_bundle(starter_bundle("int8"))


@pytest.fixture(scope="module")
def build_once(bundle, repository, shared_folder):
    """Give a folder that `build` has filled, once for all workers.

    It starts with the reference cases, and `liblitert.so`: LiteRT behind litert/include/litert.h.
    """

    def get(name, build):
        folder = shared_folder / name
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                folder.mkdir()
                shutil.copytree(bundle.folder / "verify", folder / "verify")
                shutil.copy(files("ai_edge_litert") / "libLiteRt.so", folder)
                shim = ["gcc", "-shared", "-fPIC", repository / "tests/apps/litert/litert.c"]
                link = ["-L.", "-lLiteRt", f"-Wl,-rpath,{folder}", "-o", "liblitert.so"]
                subprocess.run([*shim, *link], cwd=folder, check=True)
                build(folder)
                (folder / "built").touch()
        assert (folder / "built").exists(), "An earlier test shows why it broke."
        return folder

    return get


@pytest.fixture(scope="module")
def examples(repository):
    """The manual's code in one language, which includes that of the bundle's README."""
    manual = (repository / "docs/apps.md").read_text("utf-8")
    return lambda language: "".join(re.findall(rf"```{language}\n(.*?)```", manual, re.S))


@pytest.fixture(scope="module")
def model(bundle):
    return toolkit.load(bundle.folder)


@pytest.fixture(scope="module")
def other_bundle(tmp_path_factory):
    """A classifier that is not about skin. Its scores are the means of red, green and blue.

    A second model takes whole numbers, and gives half of each.
    """
    from torch import nn

    from toolkit_export.bindings.generate import write_app
    from toolkit_export.networks.network import Network
    from toolkit_export.networks.pictures import generated_pictures
    from toolkit_export.networks.preparing import Description, prepare
    from toolkit_export.pipeline import Options, export_models

    module = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
    network = Network(module, "tint", shapes=((3, 4, 6),), labels=["red", '"$green\\', "bleu é"])
    description = Description(task="classification")
    model = prepare(network, description, lambda *_: generated_pictures(16, 4, 6, seed=0))

    class Halving(nn.Module):
        def forward(self, ids):
            return {"half": ids / 2}

    ids = {"ids": np.arange(-20, 20).reshape(-1, 2)}
    second = prepare(Network(Halving(), "halving"), Description(task="tensors"), ids)
    options = Options(targets=["tflite", "coreml"], precision="float32", finish=write_app)
    return export_models([model, second], tmp_path_factory.mktemp("other") / "bundle", options)


@pytest.fixture(scope="module")
def mixed_bundle(bundle, other_bundle, tmp_path_factory):
    """The project Shop: the skin model, with two more columns to its shades, and those two."""
    from toolkit.sdk.packages import write_app
    from toolkit_export.bundle.destination import Destination
    from toolkit_export.bundle.folder import BundledModel
    from toolkit_export.project.gathering import gather

    def finish(folder, record):
        count = len(record.contract.metadata["shade_names"])
        columns = {"sku": [f"{n:03}" for n in range(count)], 'a "$note': ["é\\(x)\n${y}"] * count}
        metadata = record.contract.metadata | {"shade_columns": columns}
        contract = record.contract.model_copy(update={"metadata": metadata})
        write_app(folder, record.model_copy(update={"contract": contract}))

    def on_phones(model):
        files = {target: model.record.files[target] for target in ("tflite", "coreml")}
        return BundledModel(model.folder, model.record.model_copy(update={"files": files}))

    models = [*map(on_phones, (*bundle.models.values(), *other_bundle.models.values()))]
    return gather(models, "Shop", Destination(tmp_path_factory.mktemp("mixed") / "b"), finish)


@pytest.fixture(scope="module")
def marks_bundle(marks_for):
    return marks_for("tflite", "coreml")
