"""What commands print: the verdict in 100 columns, and every figure with --verbose."""

import pytest

import toolkit_export as export
from toolkit_export.check.reports.table import print_bundle, print_report
from toolkit_export.pipeline import PrivateCases


def test_a_passing_check_has_one_row_a_file_and_keeps_the_rest_for_verbose(starter_bundle, cli):
    bundle = export.open_bundle(starter_bundle("int8"))
    arguments = "check", bundle.folder, "--target", "onnx", "--max-latency-ms", 1000
    brief, full = (cli(*arguments, *more).out for more in ([], ["--verbose"]))
    assert len(brief.splitlines()) == 2 * len(bundle.models) + 6
    assert max(map(len, brief.splitlines())) <= 100
    for detail in "weights are int8", "multiply-adds", "lab p99 ΔE", "Median ms":
        assert (detail in brief, detail in full) == (False, True)


@pytest.fixture(scope="module")
def half(toys, tmp_path_factory):
    """Float16 ONNX runs in two ways, here on two sets of cases."""
    private = PrivateCases("photos", toys.cases[:8], toys.gates)
    out = tmp_path_factory.mktemp("half") / "bundle"
    return toys.export(out, ("onnx",), precision="float16", private=private)


def rows(capfd, start):
    return [line for line in capfd.readouterr().out.splitlines() if line.startswith(start)]


def test_no_two_rows_have_one_label(half, toys, capfd):
    print_bundle(half)
    (row,) = rows(capfd, "Toy.onnx")
    assert "native, emulated" in row
    print_bundle(half, verbose=True)
    labels = [row.partition(" / ")[0].split()[:-1] for row in rows(capfd, "onnx float16")]
    assert len({tuple(word for word in label if not word.isdigit()) for label in labels}) == 4
    print_report(export.check_bundle(half, toys.gates))
    (row,) = rows(capfd, "onnx float16")
    assert "native, emulated" in row


def test_each_failed_run_shows_its_figure_and_every_output_that_failed(half, capfd):
    report = export.check_bundle(half, export.within({"float16": 1e-12}))
    print_report(report)
    printed = capfd.readouterr().out
    for verdict in report.verdicts:
        failed = [finding for finding in verdict.findings if not finding.passed]
        assert f"failed: {failed[0].value:.3g} / 1e-12" in printed
        assert all(str(finding) in printed for finding in failed)
    assert "Do not ship" in printed and printed.endswith("Failed: 2 failed.\n")
