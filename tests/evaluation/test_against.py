import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from toolkit.evaluation.evaluate import _old_source, evaluate
from toolkit.evaluation.paired import verdicts_by_band
from toolkit.evaluation.report.ci import as_markdown
from toolkit.evaluation.requirements import judge
from toolkit.evaluation.results import Evaluation
from toolkit.network.checkpoint import load_checkpoint, save_checkpoint
from toolkit.predict.loading import load
from toolkit.settings import Requirements
from toolkit_export.base.files import checksum


@pytest.fixture(scope="module")
def too_light(tmp_path_factory):
    """The starter, with every answer far lighter."""
    starter, path = load_checkpoint(), tmp_path_factory.mktemp("model") / "light.safetensors"
    starter.network.head.mean.typical[0] += 15
    save_checkpoint(starter, path)
    return path


@pytest.fixture(scope="module")
def few(rows, write_manifest):
    return write_manifest(rows[:36])


@pytest.fixture
def orphan(bundle_from, too_light):
    return bundle_from(too_light, "int8")


def test_a_worse_model_fails_in_every_form(cli, too_light, rows, write_manifest, tmp_path):
    junit, summary, page = (tmp_path / name for name in ("junit.xml", "summary.md", "page.html"))
    groups = ["fine"] * 18 + ["<b>[x](http://y) @z"] * 18
    offset = np.repeat([5, -5], 18)
    data = write_manifest(rows[:36].assign(group=groups, L=rows["L"][:36] + offset))
    files = "--junit", junit, "--markdown", summary, "--report", page
    options = "--against", "starter", "--data", data, "--no-worse-than", 0.5, "--max-error", 99
    outcome = cli("evaluate", too_light, *options, *files)
    conclusion = "Do not ship it yet: it has not passed --no-worse-than."
    assert outcome.code == 1
    assert outcome.out.startswith(f"{conclusion}\nWorse than the starter model.")
    assert f"<h1>{conclusion}</h1>" in page.read_text(encoding="utf-8")
    cases = ElementTree.parse(junit).iter("testcase")
    failed = {case.get("name"): case.find("failure") is not None for case in cases}
    assert failed == {"--max-error 99": False, "--no-worse-than 0.5": True}
    shown = MarkdownIt().enable("table").render(summary.read_text(encoding="utf-8"))
    assert f"Failed. {conclusion}" in shown and "Worse than the starter model." in shown
    assert "&lt;b&gt;[x]" in shown and "<b>" not in shown and "<a " not in shown

    assert cli("evaluate", "--data", tmp_path / "absent.csv", *files).code == 2
    assert not any(path.exists() for path in (junit, summary, page))


def test_a_better_model_passes_by_the_difference_of_the_two_errors(too_light, few):
    result = evaluate("starter", data=few, against=too_light, no_worse_than=0)
    new, old = (evaluate(m, data=few).summary.overall.delta_e.value for m in (None, too_light))
    assert (result.verdict.overall.verdict, result.passed) == ("better", True)
    assert result.verdict.overall.change.value == pytest.approx(new - old)

    added = {"origin": True, "verdict": {"old_shares"}}  # since results were first stored
    stored = Evaluation.model_validate_json(result.model_dump_json(exclude=added))
    assert "Prefer the new model" in as_markdown(stored)


def test_without_readings_an_offset_makes_no_difference(cli, too_light, rows, write_manifest):
    data = write_manifest(rows[["image", "person"]][:36])
    outcome = cli("evaluate", too_light, "--against", "starter", "--data", data, "--json")
    verdict = json.loads(outcome.out)["verdict"]
    assert (verdict["basis"], verdict["overall"]["verdict"]) == ("consistency", "cannot tell")
    assert verdict["overall"]["change"]["value"] == pytest.approx(0, abs=1e-3)
    assert verdict["colour_shift"] > 10


def test_too_few_people_are_no_pass(cli, too_light, rows, write_manifest, tmp_path):
    options = "--data", write_manifest(rows[:15]), "--junit", tmp_path / "junit.xml"
    outcome = cli("evaluate", "--against", too_light, "--no-worse-than", 9, *options)
    assert (outcome.code, "\nCannot tell" in outcome.out) == (3, True)
    assert "6 people" in ElementTree.parse(tmp_path / "junit.xml").find(".//error").get("message")


def test_an_old_bundle_does_without_its_checkpoint_and_says_so(cli, orphan, too_light, few):
    outcome = cli("evaluate", "--against", orphan, "--data", few)
    assert (outcome.code, "Whom the old model trained on is not known" in outcome.out) == (0, True)
    known = evaluate(data=few, against=orphan, against_checkpoint=too_light)
    assert not known.verdict.old_may_have_seen_them


def test_a_fine_tuned_model_knows_the_people_of_the_bundle_it_came_from(orphan, too_light):
    starter = load_checkpoint()
    origin = starter.info.provenance.model_copy(update={"starting_weights": checksum(too_light)})
    tuned = replace(starter, info=starter.info.model_copy(update={"provenance": origin}))
    assert _old_source(load(orphan), None, tuned) is tuned


@pytest.mark.parametrize(
    ("light", "dark", "wobble", "status", "words"),
    [
        (0.2, 0.2, 0.1, "passed", "+0.20"),
        (0.0, 0.0, 3.0, "failed", "more people"),
        (0.8, 0.8, 0.1, "failed", "+0.80"),
        (-1.0, 1.0, 0.1, "failed", "For dark skin"),
    ],
)
def test_the_gate_passes_only_what_is_shown_to_be_no_worse(light, dark, wobble, status, words):
    change = np.repeat([light, dark], [22, 8]) + wobble * np.tile([1, -1], 15)
    bands = np.repeat(["light", "dark"], [22, 8])
    photos = pd.DataFrame({"old": 5.0, "new": 5 + change, "person": range(30), "band": bands})
    [gate] = judge(None, Requirements(no_worse_than=0.5), verdicts=verdicts_by_band(photos))
    assert (gate.status, words in gate.detail) == (status, True)
