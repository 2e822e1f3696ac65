"""The manual's commands and examples run, and its links and options exist."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import typer

import toolkit
from toolkit.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("*_demo/README.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("toolkit ")]


@pytest.fixture
def desk(portrait, tmp_path, monkeypatch):
    shutil.copy(portrait, tmp_path / "selfie.jpg")
    shutil.copy(ROOT / "toolkit/assets/shades.csv", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_the_readmes_commands_run_in_order(desk, cli):
    assert len(commands(ROOT / "README.md")) >= 6
    for arguments in commands(ROOT / "README.md"):
        outcome = cli(*arguments)
        assert outcome.code == 0, (arguments, outcome)


@pytest.mark.slow
def test_a_study_of_thirty_goes_from_a_sheet_to_a_checked_bundle(cli, tmp_path, monkeypatch):
    rows = pd.read_csv(toolkit.simulate(tmp_path / "simulated", people=30, photos=5))
    rows["person"] = [f"P{number + 1:02}" for number in rows["person"].factorize()[0]]
    rows[["L", "a", "b"]] += (1, 2, -2)  # this team's instrument
    monkeypatch.chdir(tmp_path)
    for image, person in zip(rows["image"], rows["person"], strict=True):
        Path("photos", person).mkdir(parents=True, exist_ok=True)
        shutil.copy(Path("simulated", image), Path("photos", person))
    rows[["person", "L", "a", "b"]].drop_duplicates().to_csv("readings.csv", index=False)
    outcomes = {words[0]: cli(*words) for words in commands(ROOT / "docs/studies.md")}
    assert [*outcomes] == ["import", "train", "export", "check"]
    assert not any(outcome.code for outcome in outcomes.values()), outcomes
    assert "Better than the starting model" in outcomes["train"].out
    assert "starting model: better" in next(Path("bundle").rglob("MODEL_CARD.md")).read_text(
        "utf-8"
    )


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run(page, desk):
    exec("\n".join(blocks(page, "python")), {"__name__": "example"})


@pytest.mark.parametrize(
    ("language", "page"), [("kotlin", "apps.md"), ("swift", "apps.md"), ("js", "web.md")]
)
def test_getting_started_shows_the_app_code_of_the_tested_pages(language, page):
    shown = blocks(ROOT / "docs/getting-started.md", language)
    assert shown and set(shown) <= set(blocks(ROOT / "docs" / page, language))


def test_every_command_in_the_manual_has_the_options_that_it_is_given():
    known = typer.main.get_command(app).commands
    for name, *arguments in (command for page in PAGES for command in commands(page)):
        options = {option for parameter in known[name].params for option in parameter.opts}
        assert {word for word in arguments if word.startswith("--")} <= options, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
