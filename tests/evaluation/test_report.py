import html
import json
import re

import numpy as np
import pytest

from toolkit.evaluation.evaluate import evaluate

GROUP = '</table><script>alert("[bold]")</script>\x1b[2J{{ 7*7 }}'


@pytest.fixture(scope="module")
def page(rows, write_manifest, plain_model, shades, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    data = write_manifest(rows.assign(group=GROUP))
    evaluate(data=data, shades=shades, against=plain_model, report=path)
    return path.read_text(encoding="utf-8")


def test_the_report_has_the_papers_figures_and_loads_nothing_else(page):
    assert re.findall(r"<span>Figures? (.*?)<", page) == ["2", "3", "4", "5", "7 and 8"]
    sources = re.findall(r'(?:src|href)="([^,"]*)', page)
    assert sources == ["data:image/svg+xml;base64"] * 4


def test_the_report_shows_no_face_person_or_path(page, tmp_path_factory):
    for private in ("image/jpeg", "volunteer-", "issa-", str(tmp_path_factory.getbasetemp())):
        assert private not in page


def test_a_name_from_the_manifest_stays_text_in_the_page(page):
    assert page.count("<script>") == 1
    assert GROUP in html.unescape(page)


def test_a_name_from_the_manifest_stays_text_in_the_terminal(cli, rows, write_manifest):
    data = write_manifest(rows[:15].assign(group=GROUP))
    printed = cli("evaluate", "--data", data, "--verbose").out
    names = "".join(line.partition("  ")[0] for line in printed.splitlines())  # a long one folds
    assert GROUP.replace("\x1b", r"\x1b") in names


def test_each_bar_reaches_further_than_the_papers_and_starts_at_the_prediction(page):
    bars = [json.loads(stops) for stops in re.findall(r"data-stops='(.*?)'", page)]
    least_sure = re.findall(r"<br>ΔE ([\d.]+)", page)[1::2]
    assert [errors[len(errors) // 2] for _, _, errors in bars] == least_sure != []
    for _, labs, _ in bars:
        first, last = (np.array(re.findall(r"-?[\d.]+", labs[end]), float) for end in (0, -1))
        assert np.linalg.norm(last - first) > 8


def test_faces_appear_on_request_in_place_of_an_earlier_report(cli, page, manifest, tmp_path):
    (report := tmp_path / "report.html").write_text(page, encoding="utf-8")
    result = cli("evaluate", "--data", manifest, "--report", report, "--show-faces")
    assert (result.code, "shows people's faces" in result.err) == (0, True)
    assert b"data:image/jpeg" in report.read_bytes()


def test_a_model_without_uncertainty_still_gets_a_report(plain_model, manifest, tmp_path):
    evaluate(plain_model, data=manifest, report=(report := tmp_path / "report.html"))
    assert re.findall(rb"<span>(Figure.*?)<", report.read_bytes()) == [b"Figures 7 and 8"]


@pytest.mark.parametrize("command", ["evaluate", "compare"])
def test_a_report_never_replaces_another_file(cli, manifest, command):
    before = manifest.read_bytes()
    result = cli(command, "--data", manifest, "--report", manifest)
    assert (result.code, "left alone" in result.err) == (2, True)
    assert manifest.read_bytes() == before


@pytest.mark.parametrize("form", ["--verbose", "--json"])
def test_no_output_names_a_small_group(cli, rows, write_manifest, tmp_path, form):
    groups = ["clinic"] * 15 + ["only-ada"] * 3 + ["only-two"] * 6
    data, report = write_manifest(rows[:24].assign(group=groups)), tmp_path / "report.html"
    printed = cli("evaluate", "--data", data, "--report", report, form).out
    for text in printed, report.read_text(encoding="utf-8"):
        assert "clinic" in text and "(smaller groups)" in text and "only-" not in text


@pytest.mark.parametrize(
    "arguments",
    [
        "evaluate --data absent.csv",
        "evaluate --data absent.csv --max-error -1",
        "evaluate --data absent.csv --max-error many",
        "evaluate --data absent.csv --no-such-option",
        "compare --data absent.csv --folds 1",
        "compare",
    ],
)
def test_a_run_that_stops_leaves_no_earlier_report(cli, page, tmp_path, arguments):
    report, notes = tmp_path / "report.html", tmp_path / "notes.html"
    report.write_text(page, encoding="utf-8")
    notes.write_text("mine")
    for path in report, notes:
        assert cli(*arguments.split(), "--report", path).code == 2
    assert (report.exists(), notes.read_text()) == (False, "mine")
