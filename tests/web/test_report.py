"""The evaluation's reports, as they are read on a screen and on paper."""

import datetime
import hashlib
import re

import numpy as np
import pytest

import toolkit
from toolkit.network.checkpoint import load_checkpoint, save_checkpoint
from toolkit.studies.compare import compare

pytestmark = pytest.mark.web

A4 = 794  # CSS pixels across
# The text and pictures that are hidden, or stick out of the page or of anything that holds them.
CUT_OFF = """() => {
  const faults = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  function check(name, box, holder) {
    for (; holder; holder = holder.parentElement) {
      const { left, right } = holder.getBoundingClientRect();
      if (!box.width || box.left < left - 1 || box.right > right + 1) return faults.push(name);
    }
  }
  while (walker.nextNode()) {
    const { data, parentElement: holder } = walker.currentNode, range = new Range();
    if (!data.trim() || holder.closest("script, .on-screen")) continue;
    if (!holder.checkVisibility()) {
      if (data !== "-" && !holder.closest("thead")) faults.push(data);
      continue;
    }
    range.selectNode(walker.currentNode);
    check(data, range.getBoundingClientRect(), holder);
  }
  for (const one of document.images) check(one.alt, one.getBoundingClientRect(), one.parentElement);
  return faults;
}"""
UNNAMED = """() => [...document.querySelectorAll("td")].filter((cell) => {
  const column = cell.closest("table").rows[0].cells[cell.cellIndex];
  if (!cell.checkVisibility() || column.checkVisibility()) return false;
  return !getComputedStyle(cell, "::before").content.includes(column.textContent);
}).length"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLKIT_CACHE", str(folder / "cache"))
        patch.setattr("toolkit.studies.timing.ROUNDS", 3)
        yield folder


@pytest.fixture(scope="module")
def results(folder, rows, shades):
    """Each has a report of its name in the folder."""
    starter = load_checkpoint()
    fitted = starter.info.calibration
    surer = fitted.model_copy(update={"beta": fitted.beta / 4, "threshold": fitted.threshold - 6})
    save_checkpoint(starter.with_info(calibration=surer), recalibrated := folder / "recalibrated")
    starter.network.head.mean.typical[0] += 15
    save_checkpoint(starter, too_light := folder / "too-light")

    groups = np.repeat(["Clinic", "W" * 60], 45)
    uneven = rows.assign(group=groups)[rows.index % 6 > 0]  # two photos of some, three of others
    uneven.to_csv(measured := folder / "measured.csv", index=False)
    light = uneven[uneven["L"] > 50][["image", "person", "group"]]
    light.to_csv(selfies := folder / "selfies.csv", index=False)
    long_names = folder / "shades.csv"
    long_names.write_text(re.sub(r"(?m)^(\w+) ", r"\1" + "M" * 50 + " ", shades.read_text()))
    uneven.drop(columns="best_shade").to_csv(unmatched := folder / "unmatched.csv", index=False)

    runs = {
        "recalibrated": (recalibrated, measured, "starter", {"shades": shades}),
        "gated": ("starter", unmatched, too_light, {"shades": long_names, "max_error": 0.1}),
        "unmeasured": (too_light, selfies, "starter", {}),
    }
    compare(measured, shades=shades, report=folder / "methods.html", folds=2, epochs=1)
    return {
        name: toolkit.evaluate(new, data=data, against=old, report=folder / f"{name}.html", **more)
        for name, (new, data, old, more) in runs.items()
    }


@pytest.fixture
def read(chromium, folder, results):
    with chromium.new_page() as page:

        def open_report(name):
            page.goto((folder / f"{name}.html").as_uri())
            return page

        yield open_report


every_report = pytest.mark.parametrize("name", ["recalibrated", "gated", "unmeasured", "methods"])


def test_a_recalibrated_model_is_told_by_what_users_would_notice(read, results, folder):
    old = toolkit.evaluate(data=folder / "measured.csv").summary.overall
    new = results["recalibrated"].summary.overall
    page = read("recalibrated")
    opening = page.inner_text("header")
    assert "the colours are the same" in page.inner_text("h1")
    assert f"{new.flagged.value:.0%} of photos, up from {old.flagged.value:.0%}" in opening
    assert f"{new.coverage_90.value:.0%} of them, down from {old.coverage_90.value:.0%}" in opening
    assert not re.search("(?i)either model will|(more|many) people", page.inner_text("body"))


def test_without_readings_a_measure_has_one_figure_and_bands_are_guesses(read, results):
    repeat = results["unmeasured"].consistency.overall.repeat.value
    opening = read("unmeasured").inner_text("header")
    assert re.findall(r"one person differ by ΔE ([\d.]+\d)", opening) == [f"{repeat:.2f}"] * 2
    assert f"by {repeat:.2f} with the old one" in opening  # an offset changes no repeat
    assert "put nobody in the" in opening and "Nobody here has" not in opening


def test_a_better_model_that_fails_a_gate_gets_one_conclusion(read):
    page = read("gated")
    assert page.inner_text("h1") == "Do not ship it yet: it has not passed --max-error."
    assert "Better than too-light" in page.inner_text("header")
    assert "prefer" not in page.inner_text("body").lower()
    edge = page.evaluate(
        "getComputedStyle(document.querySelector('h1').parentNode).borderLeftColor"
    )
    red, green, _ = map(int, re.findall(r"\d+", edge))
    assert red > 2 * green


@every_report
def test_nothing_is_cut_off_on_paper_or_on_a_screen(read, name):
    page = read(name)
    margin = re.search(r"@page { margin: (\d+)mm", page.content())[1]
    page.set_viewport_size({"width": round(A4 * (1 - 2 * int(margin) / 210)), "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate(CUT_OFF) == []

    page.emulate_media(media="screen")
    page.locator("details").evaluate_all("(all) => all.forEach((one) => (one.open = true))")
    for width in 390, 768, 961, 1280:
        page.set_viewport_size({"width": width, "height": 800})
        assert (page.evaluate(CUT_OFF), page.evaluate(UNNAMED)) == ([], 0), width


@every_report
def test_a_report_names_its_day_and_manifest_and_explains_its_terms(read, name, folder):
    page = read(name)
    manifest = {"gated": "unmatched.csv", "unmeasured": "selfies.csv"}.get(name, "measured.csv")
    day = re.search(rf"{manifest}, ([\d-]+)", page.inner_text("header"))[1]
    assert (datetime.date.today() - datetime.date.fromisoformat(day)).days in (0, 1)
    assert hashlib.sha256((folder / manifest).read_bytes()).hexdigest()[:12] in page.content()

    terms = [term.lower() for term in page.locator("dt").all_text_contents()]
    plain = r"(all|model|none|old|new|change|verdict|photos|pairs|.*people.*|.* ms|first shade .*|)"
    given = r"((very )?light|intermediate|tan|brown|dark|clinic|w+)"
    names = {name.lower() for name in page.locator("th").all_text_contents()}
    unexplained = [name for name in names if not any(term in name for term in terms)]
    assert [name for name in unexplained if not re.fullmatch(f"{plain}|{given}", name)] == []
    assert "best_shade" not in page.inner_text("header")
