"""The starter on every lane, and what the lanes exist to catch."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

import toolkit
import toolkit_export as export
from tests.export import finders
from toolkit.data.shades import shades_in
from toolkit.domain.contract import skin_contract
from toolkit.network.checkpoint import load_checkpoint
from toolkit.network.fixed_linear import pick
from toolkit.network.fused import fuse
from toolkit.network.gaussian import rotation
from toolkit.network.tail import Tail
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.contract import PRECISIONS, Contract, Features
from toolkit_export.formats.embedded import embedded_metadata
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import convert
from toolkit_export.run.lanes.choices import LANES
from toolkit_export.run.lanes.page import PageLane

pytestmark = pytest.mark.mobile

HALF_PRECISION = [
    (name, driver)
    for name in LANES
    for driver in LANES[name].drivers("tflite")
    if driver.forces_half
]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_starter_passes_every_lane(precision, starter_bundle, cli):
    outcome = cli("check", starter_bundle(precision), "--on", "all", "--json")
    assert outcome.code == 0, outcome.out
    verdicts = json.loads(outcome.out)["parity"]
    cases = {("SkinTone", 256), ("FaceFinder", 128), ("SkinReference", 48), ("PhotoQuality", 59)}
    assert {(v["model"], v["cases"]) for v in verdicts} == cases
    ran = {(v["target"], v["lane"], v["setting"]["arithmetic"]) for v in verdicts}
    assert ran >= {
        *(("tflite", lane, "float32") for lane in LANES if not isinstance(LANES[lane], PageLane)),
        *(("onnx", lane, "float32") for lane in ("host", "arm-a53", "arm-a76")),
        ("tflite", "arm-a76", "float16"),
        ("tflite", "gpu", "float16"),
    }


def test_boxes_points_and_pictures_are_decoded_on_the_gpu_and_the_oldest_runtime(tmp_path, cli):
    options = export.Options(targets=["tflite"])
    bundle = export.export_models(finders.one_of_each(), tmp_path / "b", options)
    outcome = cli("check", bundle.folder, "--on", "gpu", "--on", "tflite-2.14")
    assert outcome.code == 0, outcome.out


def test_a_confidence_head_passes_every_lane(tmp_path, cli):
    data = toolkit.simulate(tmp_path / "photos", people=400, photos=1)
    toolkit.train(
        data, tmp_path / "model", init="starter", epochs=1, confidence=True, cross_validate=False
    )
    bundle = toolkit.export_model(
        tmp_path / "model", target="tflite", data=data, out=tmp_path / "b"
    )
    assert {"band_probability", "confidence"} <= set(bundle.contract.output_names)
    outcome = cli("check", bundle.folder, "--on", "all", "--cases", 100)
    assert outcome.code == 0, outcome.out


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(("lane", "driver"), HALF_PRECISION)
def test_half_precision_is_finite_on_black_white_and_noise(lane, driver, precision, starter_bundle):
    noise = np.random.default_rng(0).integers(0, 256, (128, 128, 3))
    pictures = np.uint8([0 * noise, 0 * noise + 255, noise, noise // 128 * 255])
    run = LANES[lane].run(
        open_bundle(starter_bundle(precision)).model_path("tflite"), driver, {"image": pictures}
    )
    assert run.faults == []
    assert all(np.isfinite(values).all() for values in run.outputs.values())


class TailAlone(nn.Module):
    """Takes the mean, σ and angles as nine values."""

    def __init__(self, shades):
        super().__init__()
        self.parts = nn.ModuleList(pick(range(start, start + 3), 9) for start in (0, 3, 6))
        self.tail = Tail(1, 6, shades)

    def forward(self, x):
        return self.tail(*(part(x) for part in self.parts))


def test_half_precision_is_finite_at_extreme_sigmas_with_a_shade_100_away(tmp_path):
    shades = [(20, 10, 10), (24, 10, 10), (100, 70, 10)]
    outputs = skin_contract(6, "abc", shades).outputs
    contract = Contract(name="Tail", input=Features(name="x", shape=(9,)), outputs=outputs)
    convert(Source(TailAlone(shades), contract), "tflite", "float32", tmp_path / "tail.tflite")
    sigmas = [(0.25, 0.25, 0.25), (50, 50, 50), (50, 0.25, 0.25), (0.25, 0.25, 50)]
    cases = np.float32([(20, 10, 10, *sigma, 0.1, 0.2, 0.3) for sigma in sigmas])
    assert len(HALF_PRECISION) == 2
    for lane, driver in HALF_PRECISION:
        got = LANES[lane].run(tmp_path / "tail.tflite", driver, {"x": cases}).outputs
        assert all(np.isfinite(values).all() for values in got.values()), lane
        assert got["shade_score"].argmin(axis=1).tolist() == [2] * 4
        assert got["det"][1] == 60_000


class Textbook(nn.Module):
    """The same answers, with argmax, gather, where and a product."""

    def __init__(self, fused):
        super().__init__()
        self.fused = fused

    def forward(self, image):
        _, sigma, angles = self.fused.head.components(self.fused.trunk(image))
        sigma = (self.fused.tail.sigma_scale * sigma).clamp(min=0.25)
        largest = sigma.argmax(1)[:, None, None].expand(-1, 3, 1)
        axis = rotation(angles).gather(2, largest).squeeze(2)
        det = sigma.square().prod(1, keepdim=True).clamp(max=60_000)
        return self.fused(image) | {"axis": torch.where(axis[:, :1] < 0, -axis, axis), "det": det}


def test_a_textbook_tail_passes_on_the_host_and_fails_on_the_gpu(starter_bundle, bundle_with, cli):
    good = open_bundle(starter_bundle("float32"))
    module = Textbook(fuse(load_checkpoint(), shades_in(good.contract)))
    labels = embedded_metadata(good.model_path("tflite"), "tflite")
    source = Source(module, good.contract, metadata=labels)
    folder = bundle_with(good, "tflite", lambda path: convert(source, "tflite", "float32", path))
    assert cli("check", folder, "--target", "tflite").code == 0
    outcome = cli("check", folder, "--on", "gpu")
    assert outcome.code == 1
    assert "Not wholly delegated to the GPU" in outcome.out and "GATHER_ND" in outcome.out


def test_a_float16_run_that_stays_in_float32_fails(starter_bundle):
    bundle, gpu = open_bundle(starter_bundle("float32")), LANES["gpu"]
    pretence = replace(gpu.drivers("tflite")[0], forces_half=True)
    cases = {"image": bundle.inputs()["image"][:2]}
    (fault,) = gpu.run(bundle.model_path("tflite"), pretence, cases).faults
    assert "stayed in float32" in fault


def test_bench_gives_no_time_for_an_emulated_lane(starter_bundle, cli):
    lanes = "--on", "gpu", "--on", "arm-a53", "--on", "tflite-2.14"
    rows = json.loads(cli("bench", starter_bundle("int8"), *lanes, "--json").out)
    assert len(rows) == 4 * 5
    for row in rows:
        assert (row["median_ms"] is None) == (row["setting"]["execution"] == "emulated")


def test_the_cpu_lanes_bind_several_inputs_and_read_integers(toys, tmp_path):
    pair = toys.pair()
    options = export.Options(targets=["tflite", "onnx"], precision="float32")
    bundle = export.export_models([pair], tmp_path / "b", options)
    report = export.check_bundle(bundle, pair.gates, ["arm-a53", "arm-a76", "tflite-2.14"])
    assert [verdict.failures for verdict in report.verdicts] == [[]] * 6
    assert report.status == "passed"
