"""Results made elsewhere, the latency gates, and the reports for machines."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

import toolkit_export as export
from tests.export.toys import host_results
from toolkit_export.base.errors import InputError
from toolkit_export.base.records import write_record
from toolkit_export.check.latency import slowdown
from toolkit_export.check.reports.files import ReportFiles
from toolkit_export.check.reports.junit import as_junit
from toolkit_export.check.reports.markdown import as_markdown

INPUTS = "verify/inputs.npy"


@pytest.fixture
def judged(toys, toy_bundle, tmp_path):
    """Judge a results file written as the manual describes it, after a change."""

    def judge(change=lambda results, run: None, **options):
        record = toy_bundle.record
        run = {
            "lane": "android",
            "device": "a phone",
            "runtime": "ONNX Runtime",
            "accelerator": "cpu",
            "arithmetic": "float32",
            "execution": "device",
            "model_sha256": record.files["onnx"].sha256,
            "outputs": {name: values.tolist() for name, values in toy_bundle.expected().items()},
            "timings": {"load_ms": 9, "first_ms": 5, "inference_ms": [1, 2, 30]},
        }
        results = {"format": 1, "model_id": record.model_id, "runs": [run]}
        results["inputs_sha256"] = record.checksums[INPUTS]
        change(results, run)
        (path := tmp_path / "results.json").write_text(json.dumps(results))
        return export.check_bundle(toy_bundle, toys.gates, results=[path], **options)

    return judge


def nudge(results, run):
    run["outputs"]["top"][7][0] += 0.0005


def test_the_limits_are_those_of_the_coarser_of_file_and_arithmetic(judged):
    assert judged().exit_code == 0
    (failure,) = judged(nudge).verdicts[0].failures
    assert failure == "top: largest difference is 0.0005, limit 1e-05; worst case 7"
    assert judged(lambda r, run: (nudge(r, run), run.update(arithmetic="float16"))).exit_code == 0


def test_gates_that_leave_an_output_or_a_precision_without_a_limit_are_refused(toys, toy_bundle):
    def only_top(actual, expected, level):
        return toys.gates(actual, {"top": expected["top"]}, level)

    with pytest.raises(InputError, match="hold `probability` to no limit"):
        export.check_bundle(toy_bundle, only_top)
    with pytest.raises(InputError, match="no limit for float32"):
        export.check_bundle(toy_bundle, export.within({"int8": 1}))
    with pytest.raises(InputError, match="float32 is inf"):
        export.within({"float32": np.inf})


def test_a_value_that_is_not_finite_fails(judged):
    report = judged(lambda results, run: run["outputs"]["top"].__setitem__(3, [None]))
    assert report.exit_code == 1 and "NaN or infinity" in report.verdicts[0].failures[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda results, run: results.update(model_id="0" * 16), "another model:"),
        (lambda results, run: run.update(model_sha256="0" * 64), "another model file"),
        (lambda results, run: results.update(inputs_sha256="0" * 64), "other reference cases"),
        (lambda results, run: run["outputs"]["top"].pop(), "23 cases of `top`"),
        (lambda results, run: run["outputs"].pop("top"), "0 cases of `top`"),
        (lambda results, run: run["outputs"]["probability"][2].pop(), "not have 4 values"),
        (lambda results, run: results.update(runs=[]), "at runs"),
    ],
)
def test_foreign_or_partial_results_are_refused(change, cause, judged):
    with pytest.raises(InputError, match=cause):
        judged(change)


def test_an_accelerator_that_refuses_the_model_exits_3(judged):
    report = judged(lambda results, run: results.update(not_run={"gpu": "No GATHER_ND."}))
    assert report.exit_code == 3
    assert [verdict.status for verdict in report.verdicts] == ["passed", "not run"]
    error = ElementTree.fromstring(as_junit(report)).find(".//error")
    assert error.get("message") == "Not run: gpu on a phone: No GATHER_ND."


def test_an_accelerator_that_the_phone_lacks_is_listed(judged):
    report = judged(lambda results, run: results.update(absent={"gpu": "No driver."}))
    assert (report.exit_code, len(report.verdicts)) == (0, 1)
    assert "Absent from a phone: gpu. No driver." in as_markdown(report)


def test_a_named_target_that_nothing_ran_exits_3(starter_bundle, cli, tmp_path):
    bundle = export.open_bundle(starter_bundle("int8"))
    write_record(tmp_path / "results.json", host_results(bundle, "onnx"))
    arguments = "check", bundle.folder, "--results", tmp_path / "results.json", "--target", "onnx"
    assert cli(*arguments).code == 0
    outcome = cli(*arguments, "--target", "tflite")
    assert outcome.code == 3 and "runs SkinTone tflite" in outcome.out
    assert cli(*arguments, "--target", "all").code == 3


def test_bench_does_not_pass_over_a_named_target(starter_bundle, cli):
    targets = "--target", "tflite", "--target", "onnx"
    outcome = cli("bench", starter_bundle("int8"), "--on", "tflite-2.14", *targets)
    assert outcome.code == 3 and "runs onnx" in outcome.err


def test_a_budget_needs_the_times_of_every_run_that_has_a_latency(judged):
    def second_run(**changes):
        return lambda results, run: results["runs"].append(run | {"timings": None} | changes)

    assert judged(second_run(), max_latency_ms=100).exit_code == 3
    assert judged(second_run(execution="emulated"), max_latency_ms=100).exit_code == 0


def test_a_baseline_is_timed_in_turns_and_a_file_that_it_lacks_exits_3(toys, toy_bundle, toy_copy):
    both = toys.export(toy_copy, ("tflite",), precision="float32")
    report = export.check_bundle(both, toys.gates, baseline=toy_bundle, max_slowdown=1e6)
    assert [verdict.status for verdict in report.latency] == ["passed", "not run"]
    assert report.latency[0].cases >= 66 and report.latency[0].findings[0].limit == 10_001
    assert report.exit_code == 3


def test_the_budget_holds_the_median(judged):
    assert judged(max_latency_ms=2).exit_code == 0
    assert judged(max_latency_ms=1.9).exit_code == 1


@pytest.mark.parametrize("execution", ["emulated", "interpreted"])
def test_an_emulated_time_neither_meets_nor_misses_a_budget(execution, judged):
    report = judged(lambda results, run: run.update(execution=execution), max_latency_ms=100)
    assert (report.exit_code, report.latency[0].median_ms) == (3, None)


def test_the_slowdown_ignores_noise_that_falls_on_both_files_and_stray_pauses():
    rng = np.random.default_rng(0)
    for true in 1, 1.25:
        machine = rng.lognormal(0, 0.5, (11, 50, 1))
        pauses = np.where(rng.random((11, 50, 2)) < 0.1, 10, 1)
        assert slowdown(machine * pauses * (true, 1)) == pytest.approx(true)


def test_a_lane_that_is_not_installed_exits_3_and_names_its_command(starter_bundle, cli):
    outcome = cli("check", starter_bundle("int8"), "--on", "tflite-2.14")
    assert outcome.code == 3
    assert "toolkit setup tflite-2.14" in outcome.out and "not run" in outcome.out


def test_bench_times_what_runs_natively_and_nothing_else(starter_bundle, cli):
    rows = json.loads(cli("bench", starter_bundle("int8"), "--json").out)
    assert {row["target"] for row in rows} == {"coreml", "tflite", "onnx"}
    for row in rows:
        figures = [row[key] for key in ("load_ms", "first_ms", "median_ms", "p95_ms", "peak_bytes")]
        if row["setting"]["execution"] == "interpreted":
            assert figures == [None] * 5
        else:
            assert None not in figures and row["median_ms"] <= row["p95_ms"]


def test_results_reach_a_pipe_whose_encoding_has_no_delta(starter_bundle):
    command = [sys.executable, "-m", "toolkit", "check", starter_bundle("int8"), "--target", "onnx"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "mean ΔE" in printed.decode()


HOSTILE = "<img src=x> | [a](http://b) **c** \x1b[2J ]]>"


def test_a_devices_name_stays_text_in_junit_and_markdown(judged):
    report = judged(lambda results, run: (nudge(results, run), run.update(device=HOSTILE)))
    shown = HOSTILE.replace("\x1b", "\\x1b")
    root = ElementTree.fromstring(as_junit(report))
    assert (root.get("tests"), root.get("failures")) == ("1", "1")
    assert shown in root.find(".//testcase").get("name")
    assert "worst case 7" in root.find(".//failure").get("message")
    page = MarkdownIt().enable("table").render(as_markdown(report))
    assert f"<td>android ({shown.replace('<', '&lt;').replace('>', '&gt;')})</td>" in page


def test_a_report_replaces_only_an_earlier_report(judged, tmp_path):
    paths = tmp_path / "junit.xml", tmp_path / "summary.md"
    ReportFiles(*paths).write(judged())
    ReportFiles(*paths).write(judged(nudge))
    assert "Failed" in paths[1].read_text()
    paths[1].write_text("# My notes")
    with pytest.raises(InputError, match="left alone"):
        ReportFiles(*paths)


@pytest.mark.parametrize(
    "mistake",
    [
        ["--results", "missing.json"],
        ["--on", "no-such-lane"],
        ["--cases", "many"],
        ["--no-such-option"],
        ["--markdown", "notes.md"],
        ["--markdown", "notes.md/summary.md"],
    ],
    ids=" ".join,
)
def test_a_check_that_exits_2_leaves_no_earlier_pass(
    mistake, judged, starter_bundle, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    junit, summary, notes = map(tmp_path.joinpath, ("junit.xml", "summary.md", "notes.md"))
    ReportFiles(junit, summary).write(judged())
    notes.write_text("# My notes")
    reports = ["--junit", junit] + ([] if "--markdown" in mistake else ["--markdown", summary])
    assert cli("check", "--help", *reports).code == 0 and junit.exists()

    outcome = cli("check", starter_bundle("int8"), "--target", "onnx", *mistake, *reports)
    assert outcome.code == 2
    assert not any(path.exists() for path in reports[1::2])
    assert notes.read_text() == "# My notes"
