"""`toolkit export` on networks that know nothing about skin."""

import json
import sys
import tracemalloc
from dataclasses import make_dataclass
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import toolkit
import toolkit_export as export
from toolkit.photos.fitting import fit_photo
from toolkit.photos.sample import PhotoFolder
from toolkit_export.base.errors import InputError, UnavailableError
from toolkit_export.bundle.verdict import FileLabel
from toolkit_export.check.gates import Cases, Judge
from toolkit_export.graph.source import Source
from toolkit_export.networks.loading import load_network
from toolkit_export.networks.pictures import generated_pictures
from toolkit_export.networks.preparing import Description, prepare
from toolkit_export.quantize.conversion import convert
from toolkit_export.run.lanes.host import HostLane
from toolkit_export.run.runners.host import open_runner

MEAN, STD = (0.5, 0.4, 0.3), (0.2, 0.25, 0.3)
ONNX = "--target", "onnx", "--precision", "float32"
SOURCE = """import torch
from torch import nn

def broken():
    return 1 / 0

def classifier():
    torch.manual_seed(0)
    body = nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.BatchNorm2d(8), nn.ReLU(inplace=True))
    return nn.Sequential(body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 5)).eval()

def segmenter():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 3, 3, padding=1)), torch.zeros(1, 3, 12, 16)

class Pair(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.mix = nn.Linear(3, 2)

    def forward(self, view, tint):
        return {"mixed": self.mix(view.mean((2, 3)) + tint), "label": tint.argmax(1)}

def weights():
    return classifier().state_dict()
"""


def save_program(module, path, batch=1, dtype=torch.float32):
    example = torch.zeros(batch, 3, 12, 16, dtype=dtype)
    torch.export.save(torch.export.export(module.to(dtype), (example,)), path)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    (folder / "nets.py").write_text(SOURCE)
    for name in "photos/more", "empty", "copies":
        (folder / name).mkdir(parents=True)
    pictures = generated_pictures(20, 30, 40, seed=5)
    for index, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(folder / f"photos/{'more/' * (index % 2)}{index}.PNG")
        Image.fromarray(pictures[index % 3]).save(folder / f"copies/{index}.png")
    (folder / "photos/cut.jpg").write_bytes(b"\xff\xd8\xff")
    tint = np.random.default_rng(0).normal(size=(20, 3))
    np.savez(folder / "pair.npz", tint=tint, view=pictures)
    np.savez(folder / "misnamed.npz", a=tint, b=pictures)
    np.savez(folder / "uneven.npz", tint=tint[:5], view=pictures)
    np.savez(folder / "nan.npz", tint=tint * np.nan, view=pictures)
    np.savez(folder / "huge.npz", tint=np.full((20, 3), 2**31), view=pictures)
    np.savez(folder / "objects.npz", tint=np.array([{}]))
    nets = {}
    exec(SOURCE, nets)
    save_program(nets["classifier"](), folder / "tiny_net.pt2")
    save_program(nets["classifier"]().train(), folder / "training.pt2")
    save_program(nets["classifier"](), folder / "batch.pt2", batch=2)
    torch.save(nets["weights"](), folder / "weights.pt2")
    (folder / "cut.pt2").write_bytes((folder / "tiny_net.pt2").read_bytes()[:2000])
    return SimpleNamespace(folder=folder, pictures=pictures, **nets)


@pytest.fixture
def here(desk, monkeypatch):
    monkeypatch.chdir(desk.folder)
    monkeypatch.setattr(sys, "path", [*sys.path])


@pytest.fixture(scope="module")
def classified(desk):
    return toolkit.export_network(
        desk.folder / "tiny_net.pt2",
        target="all",
        task="classification",
        photos=desk.folder / "photos",
        mean=MEAN,
        std=STD,
        out=desk.folder / "classified",
    )


def normalised(pictures, mean=0, std=1):
    return torch.tensor((pictures / 255 - mean) / std).float().permute(0, 3, 1, 2)


def prepared(module, task="tensors", size=(12, 16), **more):
    def photos(height, width, *_):
        return np.random.default_rng(0).integers(0, 256, (16, height, width, 3), np.uint8)

    return prepare(load_network(module, task), Description(task=task, size=size, **more), photos)


def test_a_program_reaches_every_format_and_takes_rgb_bytes(classified, desk):
    pictures = desk.pictures[:4, :12, :16]
    expected = desk.classifier()(normalised(pictures, MEAN, STD)).detach().numpy()
    assert [file.precision for file in classified.record.files.values()] == ["int8"] * 3
    for target in classified.record.files:
        scores = open_runner(classified.model_path(target))(pictures)["scores"]
        np.testing.assert_allclose(scores, expected, atol=0.03)
    judged = {(v.judged_on, v.cases) for v in classified.record.files["tflite"].parity}
    assert judged == {("reference cases", 32), ("held-out photos", 10)}
    for path in "ios/Sources/TinyNetSDK/Apple/TinyNetRunner.swift", "android/build.gradle.kts":
        assert (classified.folder / "app" / path).is_file()


def test_pixels_are_normalised_by_rows_of_constants_in_tflite(classified):
    from ai_edge_litert.tools import flatbuffer_utils

    model = flatbuffer_utils.read_model(str(classified.model_path("tflite")))
    graph = model.subgraphs[0]
    kinds = [flatbuffer_utils.opcode_to_name(model, op.opcodeIndex) for op in graph.operators]
    assert kinds[:4] == ["RESHAPE", "MUL", "ADD", "RESHAPE"]
    assert graph.tensors[graph.operators[1].inputs[1]].shape[-1] == 3 * 16


def test_check_and_bench_need_only_the_bundle(classified, cli):
    outcome = cli("check", classified.folder)
    assert outcome.code == 0 and "top-1" in outcome.out, outcome
    assert cli("bench", classified.folder, "--target", "tflite").code == 0
    assert "for skin models" in cli("check", classified.folder, "--data", "x.csv").err


def test_check_fails_a_file_that_swaps_red_and_blue(classified, bundle_with, cli):
    import onnx

    def swap(path):
        model = onnx.load(path)
        for node in model.graph.node:
            node.input[:] = ["swapped" if name == "image" else name for name in node.input]
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([2, 1, 0]), "bgr"))
        gather = onnx.helper.make_node("Gather", ["image", "bgr"], ["swapped"], axis=3)
        model.graph.node.insert(0, gather)
        onnx.save(model, path)

    assert cli("check", bundle_with(classified, "onnx", swap), "--target", "onnx").code == 1


def test_a_limit_cannot_be_loosened_in_the_record(classified, bundle_with, cli):
    record = bundle_with(classified, "onnx", lambda path: None) / "bundle.json"
    document = json.loads(record.read_text("utf-8"))
    document["contract"]["metadata"]["gates"]["limits"]["int8"]["changed"] = 1
    record.write_text(json.dumps(document))
    assert "`contract.metadata.gates`" in cli("check", record.parent).err


def test_photos_calibrate_or_judge_and_are_never_stored(desk, classified, capfd):
    network = load_network(desk.folder / "tiny_net.pt2", "classification")
    photos = PhotoFolder(desk.folder / "photos").sample
    model = prepare(network, Description(task="classification"), photos)
    assert "cut.jpg" in capfd.readouterr().err
    own, calibrating, judging, stored = (
        {picture.tobytes() for picture in pictures}
        for pictures in (
            [fit_photo(picture, 12, 16, "middle").pixels for picture in desk.pictures],
            model.calibration["image"],
            model.private.inputs["image"],
            classified.inputs()["image"],
        )
    )
    assert (len(own & calibrating), len(judging)) == (10, 10) and judging == own - calibrating
    assert not stored & (own | calibrating)
    assert {"network.0.0", "network.3"} <= dict(model.module.named_modules()).keys()


def test_whole_photos_calibrate_when_the_fit_says_so(desk):
    network = load_network(desk.classifier(), "classification")
    description = Description(task="classification", size=(16, 16), fit="whole")
    model = prepare(network, description, PhotoFolder(desk.folder / "photos").sample)
    assert model.contract.metadata["fit"] == "whole" and "crop" not in model.contract.metadata
    assert (model.private.inputs["image"][:, [0, 1, 14, 15]] == 114).all()


def test_a_segmenter_gets_a_mask(here, desk, cli, tmp_path):
    options = "--task", "segmentation", "--photos", "photos", "--out", tmp_path / "b"
    outcome = cli("export", "nets.py:segmenter", *ONNX, *options, "--name", "Parts")
    assert outcome.code == 0 and "IoU" in outcome.out and "pixels of 0-1" in outcome.err, outcome
    pictures = desk.pictures[:2, :12, :16]
    mask = open_runner(tmp_path / "b/app/models/Parts.onnx")(pictures)["class_mask"]
    np.testing.assert_array_equal(mask, desk.segmenter()[0](normalised(pictures)).argmax(1))


def test_arrays_are_bound_by_name(here, desk, cli, tmp_path):
    options = "--task", "tensors", "--inputs", "pair.npz", "--out", tmp_path / "b"
    outcome = cli("export", "nets.py:Pair", *ONNX, *options, "--std", "1/2")
    assert outcome.code == 0, outcome
    bundle, given = export.open_bundle(tmp_path / "b"), dict(np.load("pair.npz"))
    kinds = [(tensor.name, tensor.kind) for tensor in bundle.contract.inputs]
    assert kinds == [("view", "image"), ("tint", "features")]
    expected = desk.Pair()(normalised(given["view"], std=0.5), torch.tensor(given["tint"]).float())
    actual = open_runner(bundle.model_path("onnx"))(given)
    np.testing.assert_allclose(actual["mixed"], expected["mixed"].detach(), atol=1e-5)
    assert actual["label"].ravel().tolist() == expected["label"].tolist()
    assert not np.isin(bundle.inputs()["tint"], np.float32(given["tint"])).any()
    assert cli("check", bundle.folder).code == 0


def test_timm_brings_size_normalisation_crop_and_labels(here, desk, cli, tmp_path, monkeypatch):
    def create_model(name, **_):
        module = desk.classifier()
        module.pretrained_cfg = {"label_names": ["a", 'b"', "$c", "d\ne", "f"]}
        return module

    settings = {"input_size": (3, 12, 16), "mean": MEAN, "std": STD, "crop_pct": 0.875}
    data = SimpleNamespace(ImageNetInfo=None, infer_imagenet_subset=None)
    data.resolve_model_data_config = lambda module: settings
    monkeypatch.setitem(sys.modules, "timm", SimpleNamespace(create_model=create_model))
    monkeypatch.setitem(sys.modules, "timm.data", data)
    arguments = "export", "timm:net_1.in1k", *ONNX, "--photos", "photos", "--out", tmp_path / "b"
    assert cli(*arguments).code == 0
    contract = export.open_bundle(tmp_path / "b").contract
    assert (contract.name, contract.inputs[0].shape) == ("Net1", (12, 16, 3))
    stored = [contract.metadata[key] for key in ("mean", "std", "crop", "labels")]
    assert stored == [[*MEAN], [*STD], 0.875, ["a", 'b"', "$c", "d e", "f"]]
    monkeypatch.setitem(sys.modules, "timm", None)
    outcome = cli(*arguments)
    assert outcome.code == 3 and "pip install '.[timm]'" in outcome.err


Parts = make_dataclass("Parts", ["mask", "peak"])


class Finishing(nn.Module):
    def __init__(self, finish, planar=True):
        super().__init__()
        torch.manual_seed(0)
        self.body, self.finish, self.planar = nn.Conv2d(3, 4, 3, padding=1), finish, planar

    def forward(self, image):
        image = image if self.planar else image.permute(0, 3, 1, 2)
        return self.finish(self.body(image.to(self.body.weight.dtype)))


@pytest.mark.parametrize(
    ("task", "finish", "outputs"),
    [
        ("classification", lambda m: m.mean((2, 3), keepdim=True), {"scores": (4,)}),
        (
            "embedding",
            lambda m: (m, m.mean((0, 2, 3))),
            {"output_0": (4, 12, 16), "embedding": (4,)},
        ),
        ("segmentation", lambda m: m[:, 0], {"scores": (1, 12, 16), "class_mask": (12, 16)}),
        (
            "segmentation",
            lambda m: {"out": m[..., ::2, ::2].permute(0, 2, 3, 1)},
            {"out": (4, 6, 8), "class_mask": (6, 8)},
        ),
        (
            "tensors",
            lambda m: {"0": m.sum(), "a.b": [m[:, :, 0, 0], None]},
            {"output_0": (1,), "a_b_0": (4,)},
        ),
        ("tensors", lambda m: Parts(m[:, 0], m.amax((2, 3))), {"mask": (12, 16), "peak": (4,)}),
        (
            "tensors",
            lambda m: {"sum": m.sum(), "a": Parts(m[:, 0], SimpleNamespace(top=m.max(), size=3))},
            {"sum": (1,), "a_mask": (12, 16), "a_peak_top": (1,)},
        ),
    ],
)
@pytest.mark.parametrize("planar", [True, False])
def test_the_contract_is_inferred(task, finish, outputs, planar):
    contract = prepared(Finishing(finish, planar), task).contract
    assert {tensor.name: tensor.shape for tensor in contract.outputs} == outputs


@pytest.mark.parametrize(
    ("task", "finish", "message"),
    [
        ("classification", lambda m: m, r"needs two or more scores.*float32 \(1, 4, 12, 16\)"),
        ("segmentation", lambda m: m.argmax(1), "needs scores for each pixel.*int64"),
        ("tensors", lambda m: m[m > 0], "needs fixed ones"),
        ("tensors", lambda m: m + torch.rand(1), "two answers for one input"),
        ("tensors", lambda m: 0 * m, "one answer for all"),
        ("tensors", lambda m: "text", "returns no tensor"),
        ("tensors", lambda m: {"y": m, "top": m.max().item()}, "`top` as a float, which a model"),
        ("tensors", lambda m: (m, m.numpy()), "returns a ndarray"),
        ("tensors", lambda m: (m, torch.distributions.Normal(m, 1)), "returns a Normal"),
        ("tensors", lambda m: {"image": m}, "names must differ"),
        (
            "tensors",
            lambda m: m.view(7, -1),
            r"\(1, 3, 12, 16\) failed at .*test_networks.py, line",
        ),
    ],
)
def test_an_unfit_network_is_refused(task, finish, message):
    with pytest.raises(InputError, match=message):
        prepared(Finishing(finish), task)


def trained_on(pictures):
    """A network whose batch norm has seen these."""
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16, momentum=None), nn.ReLU())
    network(pictures)
    return network.eval()


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    ("mean", "std", "options"),
    [
        ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225), "--mean 0.485,0.456,0.406 --std 0.229,"),
        ((0.5,) * 3, (0.5,) * 3, "--mean 0.5 --std 0.5"),
        ((0,) * 3, (1 / 255,) * 3, "--mean 0 --std 1/255"),
    ],
)
def test_pixels_that_a_batch_norm_contradicts_are_refused(
    mean, std, options, saved, tmp_path, capfd
):
    network = trained_on(normalised(generated_pictures(32, 12, 16, 9), mean, std))
    if saved:
        save_program(network, network := tmp_path / "net.pt2")

    def attempt(**told):
        def photos(*_):
            return generated_pictures(16, 12, 16, 5)

        description = Description(task="tensors", size=(12, 16), **told)
        prepare(load_network(network, "tensors"), description, photos)
        return capfd.readouterr().err

    with pytest.raises(InputError, match=f"best fit {options}"):
        attempt()
    assert "batch norm" not in attempt(mean=mean, std=std)
    assert f"best fit {options}" in attempt(mean=(0, 0, 0), std=(1, 1, 1))


def test_a_network_trained_on_pixels_of_0_to_1_needs_no_options(desk):
    network = load_network(trained_on(normalised(generated_pictures(32, 30, 40, 9))), "tensors")
    model = prepare(network, Description(task="tensors", size=(30, 40)), lambda *_: desk.pictures)
    assert model.contract.metadata["std"] == [1, 1, 1]


class KeepsItsNormFrozen(nn.Sequential):
    def train(self, mode=True):
        super().train(mode)


class Swish(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x * x.sigmoid()


class AsPeopleWriteThem(nn.Module):
    """One module with each thing that Core ML's trace once stopped at."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.stem = nn.DataParallel(nn.Conv2d(3, 4, 3))
        self.body = torch.compile(KeepsItsNormFrozen(nn.BatchNorm2d(4)), backend="eager")
        self.offsets = nn.Embedding(5, 4)

    def forward(self, view, unused=None, camera=None, *, on):
        features = Swish.apply(self.body(self.stem(view))).mean((2, 3))
        return torch.where(on, features + self.offsets(camera).flatten(1), features)


def test_wrappers_keywords_whole_numbers_and_flags_reach_every_format(desk, tmp_path):
    given = {"on": np.arange(20) % 3 > 0, "camera": np.arange(20) % 5, "view": desk.pictures}
    np.savez(tmp_path / "cases.npz", **given)
    module, settings = AsPeopleWriteThem().eval(), {"task": "tensors", "precision": "float32"}
    bundle = toolkit.export_network(
        module, target="all", inputs=tmp_path / "cases.npz", out=tmp_path / "b", **settings
    )
    assert isinstance(module.stem, nn.DataParallel)
    others = {name: given[name][:, None] for name in ("camera", "on")}
    with torch.no_grad(), torch.compiler.set_stance("force_eager"):
        expected = module(
            normalised(desk.pictures), **{k: torch.tensor(v) for k, v in others.items()}
        )
    types = {tensor.name: tensor.dtype for tensor in bundle.contract.inputs}
    assert types == {"view": "float32", "camera": "int32", "on": "int32"}
    assert bundle.inputs()["camera"].dtype == bundle.inputs()["on"].dtype == np.int32
    for target in bundle.record.files:
        actual = open_runner(bundle.model_path(target))(given | others)["output"]
        np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_ids_that_float32_would_merge_stay_apart_in_the_stored_cases():
    class Odd(nn.Module):
        def forward(self, ids):
            return ids % 2

    ids = 2**30 + np.arange(20)[:, None]
    model = prepare(load_network(Odd(), "tensors"), Description(task="tensors"), {"ids": ids})
    answers = Source(model.module, model.contract).reference(model.cases)["output"]
    assert np.isin(model.cases["ids"], ids).all() and {*answers.ravel()} == {0, 1}
    np.testing.assert_array_equal(answers, model.cases["ids"] % 2)


def test_a_module_whose_train_returns_nothing_is_taken():
    assert not prepared(KeepsItsNormFrozen(nn.Conv2d(3, 4, 3))).module.network.training


def test_a_programs_module_is_taken_with_its_layers_names(desk):
    model = prepared(torch.export.load(desk.folder / "tiny_net.pt2").module())
    assert {"network.0.0", "network.3"} <= dict(model.module.named_modules()).keys()
    pictures = model.cases["image"]
    actual = model.module(torch.tensor(pictures).float())["output"]
    torch.testing.assert_close(actual, desk.classifier()(normalised(pictures)))


def test_a_buffer_that_forward_changes_is_named():
    module = Finishing(lambda maps: module.average.mul_(0.8).add_(maps.mean()).clone())
    module.register_buffer("average", torch.zeros(1))
    with pytest.raises(InputError, match="changes the buffer `average`"):
        prepared(module)


def test_a_decomposed_program_reaches_core_ml_unless_it_is_in_training_mode(desk, tmp_path):
    def exported(module):
        program = torch.export.export(module, (torch.zeros(1, 3, 12, 16),)).run_decompositions()
        torch.export.save(program, tmp_path / "net.pt2")
        settings = {"target": "coreml", "task": "tensors", "precision": "float32"}
        return toolkit.export_network(
            tmp_path / "net.pt2", photos=desk.folder / "photos", out=tmp_path / "b", **settings
        )

    assert exported(desk.classifier()).record.files["coreml"].parity[0].status == "passed"
    with pytest.raises(InputError, match="was exported in training mode"):
        exported(desk.classifier().train())


@pytest.mark.parametrize(("package", "source"), [("by_dots", ".blocks"), ("named", "named.blocks")])
def test_a_file_may_import_from_its_package(package, source, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (folder := tmp_path / package).mkdir()
    (folder / "__init__.py").touch()
    (folder / "blocks.py").write_text("from torch.nn import Tanh as Block")
    (folder / "net.py").write_text(f"from {source} import Block")
    assert isinstance(load_network(f"{folder}/net.py:Block", "tensors").module, nn.Tanh)


def test_when_one_format_fails_the_others_are_still_tried(desk, tmp_path):
    module = Finishing(lambda maps: torch.fft.irfft2(torch.fft.rfft2(maps) / 2))
    settings = {"task": "tensors", "precision": "float32", "size": 8, "out": tmp_path / "b"}
    report = r"(?s)test_networks.py, line.*sine and cosine.*onnx passed.*--target onnx\.$"
    with pytest.raises(UnavailableError, match=report):
        toolkit.export_network(
            module, target=["coreml", "onnx"], photos=desk.folder / "photos", **settings
        )
    assert not (tmp_path / "b").exists()


def test_memory_follows_one_case(desk, tmp_path, monkeypatch):
    for name in "base.batches.MOST_BYTES_IN_MEMORY", "check.gates.MOST_BYTES_IN_MEMORY":
        monkeypatch.setattr(f"toolkit_export.{name}", 1_000_000)
    monkeypatch.setattr("toolkit_export.graph.source._BATCH_BYTES", 0)
    torch.manual_seed(0)
    model = prepared(nn.Conv2d(3, 150, 1), "segmentation", (32, 32))
    source, path = Source(model.module, model.contract), tmp_path / "net.onnx"
    convert(source, "onnx", "float32", path)
    lane, case_bytes = HostLane(), 4 * 150 * 32 * 32
    lane.run(path, lane.drivers("onnx")[0], {"image": model.cases["image"][:1]})  # for its imports

    tracemalloc.start()
    expected = source.reference(model.cases)
    run = lane.run(path, lane.drivers("onnx")[0], model.cases)
    judge = Judge(model.contract, Cases(model.cases, expected, "cases"), model.gates)
    verdict = judge.verdict(run, FileLabel(target="onnx", precision="float32"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (verdict.status, verdict.cases) == ("passed", 32) and peak < 12 * case_bytes
    last = torch.tensor(model.cases["image"][-1:]).float()
    np.testing.assert_array_equal(expected["scores"][-1:], model.module(last)["scores"].detach())


def test_a_lone_label_that_never_changes_is_taken_with_a_warning(capfd):
    model = prepared(Finishing(lambda maps: {"label": (maps.mean() < 99).long()}))
    assert model.contract.outputs[0].dtype == "int32" and "proves little" in capfd.readouterr().err


@pytest.mark.parametrize("saved", [False, True])
def test_bfloat16_weights_are_run_in_float32(saved, tmp_path):
    module = Finishing(lambda maps: maps.mean((2, 3))).bfloat16()
    if saved:
        save_program(module, tmp_path / "net.pt2", dtype=torch.bfloat16)
    model = prepared(tmp_path / "net.pt2" if saved else module)
    assert module.body.weight.dtype == torch.bfloat16
    pictures = model.cases["image"]
    actual = model.module(torch.tensor(pictures).float())["output"]
    torch.testing.assert_close(actual, module.float()(normalised(pictures)))


def test_bfloat16_weights_export_under_a_contract_of_ones_own(tmp_path):
    module = Finishing(lambda maps: {"y": maps.mean((2, 3))}, planar=False).bfloat16()
    tensors = {"input": export.Image(name="x", shape=(4, 4, 3))}
    contract = export.Contract(name="N", outputs=[export.Tensor(name="y", shape=(4,))], **tensors)
    settings = {"cases": generated_pictures(2, 4, 4, 0), "gates": export.within({"float32": 1e-3})}
    settings |= {"targets": ["onnx"], "precision": "float32"}
    bundle = export.export_bundle(module, contract, tmp_path / "b", **settings)
    assert bundle.record.files["onnx"].parity[0].status == "passed"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tiny_net.pt2 --photos photos", "Say what the network does"),
        ("tiny_net.pt2 --task embedding", "Give either --photos"),
        ("tiny_net.pt2 --task embedding --photos empty", "empty holds no JPEG"),
        ("tiny_net.pt2 --task embedding --photos nowhere", "nowhere is not a folder"),
        ("tiny_net.pt2 --task embedding --photos copies", "There are 3 different photos"),
        ("tiny_net.pt2 --task embedding --inputs pair.npz", "Arrays go with --task tensors"),
        ("tiny_net.pt2 + --size 32", "12x16 only"),
        ("tiny_net.pt2 + --size big", "--size is 'big'"),
        ("tiny_net.pt2 + --size 99999", "1 to 4096"),
        ("tiny_net.pt2 + --mean 124,116,104", "Divide values"),
        ("tiny_net.pt2 + --mean 0.5,0.5", "red, green and blue"),
        ("tiny_net.pt2 + --std 0", "--std is"),
        ("tiny_net.pt2 + --std nan", "--std is 'nan'"),
        ("tiny_net.pt2 + --name ../x", "--name is"),
        ("tiny_net.pt2 + --shades shades.csv", "--shades is for skin checkpoints"),
        ("--photos photos", "not for a skin checkpoint"),
        ("model.safetensors +", "not for a skin checkpoint"),
        ("model.pth +", "not a network that can be loaded"),
        ("missing.pt2 +", "There is no file missing.pt2"),
        ("cut.pt2 +", "is cut off"),
        ("weights.pt2 +", "not a torch.export file"),
        ("training.pt2 +", "training mode"),
        ("batch.pt2 +", "first axis of length 1"),
        ("nets.py +", "as in nets.py:build"),
        ("nets.py:absent +", "no function `absent`"),
        ("nets.py:broken +", "nets.py, line 5: ZeroDivisionError"),
        ("nets.py:weights +", "Return a torch.nn.Module"),
        ("nets.py:classifier +", "Give --size"),
        ("nets.py:classifier + --size 2", "on (1, 3, 2, 2) failed"),
        ("nets.py:Pair --task tensors --inputs misnamed.npz", "arguments are view, tint"),
        ("nets.py:Pair --task tensors --inputs uneven.npz", "'tint': (5, 3)"),
        ("nets.py:Pair --task tensors --inputs nan.npz", "holds NaN"),
        ("nets.py:Pair --task tensors --inputs huge.npz", "`tint` holds 2147483648"),
        ("nets.py:Pair --task tensors --inputs objects.npz", "file of numbers"),
        ("nets.py:Pair --task tensors --inputs nets.py", "not a whole .npz"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(arguments, message, here, cli, tmp_path):
    arguments = arguments.replace("+", "--task classification --photos photos").split()
    outcome = cli("export", *arguments, *ONNX, "--out", tmp_path / "bundle")
    assert outcome.code == 2 and message in outcome.err, outcome
    assert not (tmp_path / "bundle").exists()
