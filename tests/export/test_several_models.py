"""Bundles of several models, models of several inputs, and outputs that are integers."""

import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from pydantic import ValidationError

import toolkit_export as export
from tests.export.toys import host_results
from toolkit_export.base.errors import GateError, InputError
from toolkit_export.base.files import checksums
from toolkit_export.base.records import write_record
from toolkit_export.bindings.generate import write_app
from toolkit_export.check.reports.junit import as_junit
from toolkit_export.check.reports.markdown import as_markdown
from toolkit_export.check.reports.table import print_measurements
from toolkit_export.formats import TARGETS
from toolkit_export.graph.source import Source
from toolkit_export.quantize.conversion import convert
from toolkit_export.run.runners.host import open_runner

ONNX = export.Options(targets=["onnx"], precision="float32")


@pytest.fixture
def gates(toys):
    return {"Toy": toys.gates, "Pair": toys.pair().gates}


@pytest.fixture
def copy(two_models, tmp_path):
    return shutil.copytree(two_models.folder, tmp_path / "bundle")


@pytest.mark.parametrize("target", TARGETS)
def test_inputs_are_bound_by_name_and_integers_stay_integers(target, toys, two_models):
    pair = toys.pair()
    answers = open_runner(two_models.models["Pair"].model_path(target))(pair.cases)
    view, tint = pair.cases["view"], pair.cases["tint"]
    assert answers["mask"].dtype == answers["label"].dtype == np.int32
    np.testing.assert_array_equal(answers["mask"], (view / 255 + tint[:, None, None]).argmax(3))
    np.testing.assert_array_equal(answers["label"][:, 0], tint.argmax(1))
    np.testing.assert_array_equal(answers["following"], pair.cases["serial"] + 1)
    with torch.no_grad():
        mean = pair.module(torch.tensor(tint).float(), torch.tensor(view).float(), 0)["mean"]
    np.testing.assert_allclose(answers["mean"], mean, atol=0.03)


@pytest.mark.parametrize(("target", "ios"), [("onnx", 16), ("coreml", 17)])
def test_the_other_ways_of_reducing_keep_both_inputs_and_the_integers(target, ios, toys, tmp_path):
    precision = "float16" if target == "onnx" else "int8"
    options = export.Options(targets=[target], precision=precision, ios=ios)
    bundle = export.export_models([toys.pair()], tmp_path / "b", options)
    assert export.check_bundle(bundle, toys.pair().gates).status == "passed"
    assert {path.name for path in (tmp_path / "b/verify").iterdir()} == {
        "inputs.serial.npy",
        "inputs.tint.npy",
        "inputs.view.npy",
        "expected.npz",
    }


def test_the_main_model_lies_where_a_single_one_does(toys, two_models, toy_bundle):
    alone, both = (
        json.loads((bundle.folder / "bundle.json").read_text())
        for bundle in (toy_bundle, two_models)
    )
    assert (both["model_id"], both["contract"]) == (alone["model_id"], alone["contract"])
    assert both["contract"]["input"]["name"] == "picture"
    assert both["files"]["onnx"]["path"] == "app/models/Toy.onnx"
    np.testing.assert_array_equal(np.load(two_models.folder / "verify/inputs.npy"), toys.cases)
    (other,) = both["other_models"]
    assert other["model_id"] != both["model_id"]
    assert (both["files"]["onnx"]["precision"], other["files"]["onnx"]["precision"]) == (
        "float16",
        "int8",
    )


def test_check_holds_each_model_to_its_own_gates_and_names_it(two_models, gates):
    bundle = export.open_bundle(two_models.folder)
    report = export.check_bundle(bundle, gates)
    assert report.status == "passed"
    ran = {(v["model"], v["target"], v["cases"]) for v in json.loads(report.as_json())["parity"]}
    assert ran == {(name, t, cases) for name, cases in (("Toy", 24), ("Pair", 10)) for t in TARGETS}

    strict = gates | {"Pair": export.within({"int8": 1e-9})}
    report = export.check_bundle(bundle, strict, targets=["tflite"])
    assert [(v.model, v.status) for v in report.verdicts] == [("Toy", "passed"), ("Pair", "failed")]
    assert "Failed: Pair tflite int8 on host" in as_markdown(report)
    assert "mask max difference" in as_markdown(report)
    case = ElementTree.fromstring(as_junit(report)).find(".//failure/..")
    assert case.get("name").startswith("Pair tflite int8")
    with pytest.raises(InputError, match="No gates were given for the model Pair"):
        export.check_bundle(bundle, {"Toy": gates["Toy"]})


def test_bench_and_the_latency_gates_cover_every_model(two_models, toy_bundle, gates, capfd):
    print_measurements(export.bench_bundle(two_models, targets=["tflite"]))
    rows = capfd.readouterr().out.splitlines()
    assert rows[1].startswith("Toy tflite") and rows[2].startswith("Pair tflite")

    options = {"targets": ["onnx"], "max_slowdown": 1e6, "max_latency_ms": 1e6}
    report = export.check_bundle(two_models, gates, baseline=toy_bundle, **options)
    assert {verdict.model for verdict in report.latency_gates["budget"]} == {"Toy", "Pair"}
    assert [verdict.status for verdict in report.latency_gates["baseline"]] == ["passed", "not run"]
    assert report.exit_code == 3 and "no Pair onnx file" in as_markdown(report)
    report = export.check_bundle(two_models, gates, baseline=two_models, **options)
    assert [verdict.status for verdict in report.latency_gates["baseline"]] == ["passed"] * 2


def test_a_results_file_must_answer_for_every_model(two_models, gates, tmp_path):
    def judged(*others):
        write_record(tmp_path / "results.json", toy.model_copy(update={"other_models": [*others]}))
        return export.check_bundle(two_models, gates, results=[tmp_path / "results.json"])

    toy = host_results(two_models, "tflite")
    (pair,) = toy.other_models
    assert [(v.model, v.status) for v in judged(pair).verdicts] == [
        ("Toy", "passed"),
        ("Pair", "passed"),
    ]
    assert judged().exit_code == 3 and "no run of Pair tflite" in as_markdown(judged())
    pair.runs[0].outputs["mask"][4, 0, 0] += 1
    assert judged(pair).verdicts[1].failures == [
        "mask: largest difference is 1, limit 0.05; worst case 4"
    ]
    with pytest.raises(InputError, match="other reference cases"):
        judged(pair.model_copy(update={"inputs_sha256": toy.inputs_sha256}))


@pytest.mark.parametrize("name", ["app/models/Pair.onnx", "verify/Pair/inputs.tint.npy"])
def test_a_change_to_the_second_model_damages_the_bundle(name, copy):
    (copy / name).write_bytes(b"x")
    with pytest.raises(InputError, match=f"{name} does not match"):
        export.open_bundle(copy)


def test_one_target_is_replaced_only_by_the_same_models(toys, copy, gates):
    before = checksums(copy)
    for models in [toys.toy()], [toys.toy(), toys.pair(seed=1)]:
        with pytest.raises(InputError, match="came from other weights"):
            export.export_models(models, copy, ONNX)
    assert checksums(copy) == before
    export.export_models([toys.toy(), toys.pair()], copy, ONNX)
    files = export.open_bundle(copy).models["Pair"].record.files
    assert (files["onnx"].precision, files["tflite"].precision) == ("float32", "int8")


def test_a_second_model_that_fails_or_has_the_firsts_name_leaves_no_bundle(toys, tmp_path):
    strict = replace(toys.pair(), gates=export.within({"int8": 1e-9}))
    first = replace(toys.toy(), calibration=toys.cases)
    with pytest.raises(GateError, match="The Pair onnx file failed"):
        export.export_models([first, strict], tmp_path / "b", replace(ONNX, precision="int8"))
    with pytest.raises(InputError, match="different names"):
        export.export_models([first, first], tmp_path / "b")
    assert list(tmp_path.iterdir()) == []


def test_the_packages_hold_every_model_and_its_bindings(two_models, copy):
    write_app(copy, two_models.record)
    for name in "Toy", "Pair":
        android, ios = copy / "app/android/src/main", copy / "app/ios/Sources/ToySDK"
        assert (android / f"assets/{name}.tflite").exists()
        assert (android / f"kotlin/toolkit/toysdk/bindings/{name}Model.kt").exists()
        assert (ios / f"Model/{name}.mlpackage/Manifest.json").exists()
        assert (ios / f"Core/{name}Model.swift").exists()


@pytest.mark.parametrize(
    "change",
    [
        lambda cases: cases["view"],
        lambda cases: {"tint": cases["tint"]},
        lambda cases: cases | {"tint": cases["tint"][:9]},
        lambda cases: cases | {"more": cases["tint"]},
        lambda cases: {name: values[:0] for name, values in cases.items()},
    ],
)
def test_cases_that_do_not_fill_the_inputs_are_refused(change, toys):
    pair = toys.pair()
    with pytest.raises(
        InputError, match=r"cases have shapes .* the contract takes .*'tint': \(3,\)"
    ):
        Source(pair.module, pair.contract).reference(change(pair.cases))


@pytest.mark.parametrize("misfit", [2**31, -(2**40), 0.5, np.nan])
def test_an_integer_input_is_not_cut_or_wrapped_to_fit(misfit, toys, two_models):
    pair = toys.pair()
    cases = pair.cases | {"serial": np.full((10, 1), misfit)}
    runners = [open_runner(two_models.models["Pair"].model_path(target)) for target in TARGETS]
    for run in Source(pair.module, pair.contract).reference, *runners:
        with pytest.raises(InputError, match=f"`serial` holds {misfit}, .* int32"):
            run(cases)


def test_fractions_are_not_cut_to_fit_an_integer_output(toys, tmp_path):
    pair = toys.pair()
    outputs = (export.Tensor(name="mean", shape=(4,), dtype="int32"),)
    source = Source(pair.module, pair.contract.model_copy(update={"outputs": outputs}))
    with pytest.raises(InputError, match="`mean` holds values that int32 cannot"):
        convert(source, "onnx", "float32", tmp_path / "m.onnx")


def test_input_is_the_spelling_of_a_single_input(toys):
    (picture,), outputs = toys.contract.inputs, toys.contract.outputs
    assert export.Contract(name="Toy", inputs=[picture], outputs=outputs) == toys.contract
    shouted = picture.model_copy(update={"name": "PICTURE"})
    for fields, cause in [
        ({"input": picture, "inputs": [picture]}, "not both"),
        ({"inputs": [picture, shouted]}, "must differ"),
        ({"input": picture.model_dump() | {"dtype": "int32"}}, "image's type"),
    ]:
        with pytest.raises(ValidationError, match=cause):
            export.Contract(name="Toy", outputs=outputs, **fields)
