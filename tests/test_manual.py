"""The manual's examples run, and its links and options exist.

The Kotlin, Swift and JavaScript of docs/apps.md are compiled or run in tests/apps and tests/web.
"""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import typer
from PIL import Image
from torch import nn

import toolkit
from toolkit.cli.main import app

ROOT = Path(__file__).parents[1]
MANUAL = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
PAGES = sorted({*MANUAL.values(), *ROOT.glob("*.md"), *ROOT.glob("[!.]*/README.md")})

# Each of these lists is read in order, in one folder, so a page may use what an earlier one wrote.
USING = ["README", "getting-started", "photos", "apps", "exporting", "checking", "reference"]
TRAINING = ["training", "evaluation"]
NETWORKS = ["other-models"]
PROJECTS = ["projects"]

# These need what `toolkit setup` installs, so they run in the suites that have it.
AFTER_SETUP = {
    "toolkit demo bundle --shades shades.csv --out site": pytest.mark.web,
    "toolkit check bundle --on arm-a53 --on gpu --cases 16": pytest.mark.mobile,
}
NOT_RUN = {
    # These install or download.
    "make demo",
    "make test",
    "python3 -m venv .venv",
    ". .venv/bin/activate",
    "pip install --constraint constraints.txt .",
    "pip install --constraint constraints.txt ./light",
    "toolkit setup all",
    "toolkit setup browser",
    # This serves until it is stopped. tests/web drives the page.
    "toolkit demo",
    # These need a phone. tests/web and tests/apps stand in for one.
    "toolkit check bundle --on phone --max-latency-ms 5",
    "toolkit check bundle --results results.json",
    "android_demo/self-test.sh --max-latency-ms 5",
    "TEAM=ABCDE12345 ios_demo/self-test.sh 'platform=iOS,name=My iPhone' --max-latency-ms 5",
    # These rewrite files of the repository.
    "python -m recipes.package_graphs",
    "python -m recipes.sample_photos",
    # These need photos that the repository does not hold.
    "python -m recipes.build_starter portraits/index.csv fairface/index.csv",
    "python -m recipes.starter_record muct.csv cfp.csv london/index.csv",
    "python -m recipes.train_finder face_landmark.tflite flowers portraits/index.csv "
    "fairface/index.csv",
}
# Blocks that are neither commands nor Python. No test has Gradle, which `kts` needs.
OTHER_BLOCKS = {"apps": ["kts", "kotlin", "kotlin", "swift", "swift", "js", "js", "ts", "dart"]}
NOT_CODE = "text", "json", "toml"

NETS = """from torch import nn

def build():
    return nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 2))
"""


def blocks(page):
    return re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text("utf-8"), re.M | re.S)


def examples(page):
    """Each Python block and each command of a page, in order, with its language."""
    for language, code in blocks(page):
        if language == "python":
            yield language, code
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                yield language, " ".join(line.partition(" # ")[0].split())


def commands(pages):
    return {code for page in pages for language, code in examples(page) if language == "sh"}


@pytest.fixture
def follow(cli, tmp_path, monkeypatch):
    """Run pages' examples in an otherwise empty folder, and give each command's output."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "toolkit/assets/shades.csv", tmp_path)
    printed = {}

    def run(*names):
        for name in names:
            variables = {"__name__": "example"}
            for language, code in examples(MANUAL[name]):
                if language == "python":
                    exec(code, variables)
                elif code not in {*printed, *NOT_RUN, *AFTER_SETUP}:
                    outcome = cli(*shlex.split(code)[1:])
                    assert outcome.code == 0, (name, code, outcome)
                    printed[code] = outcome.out
        return printed

    return run


@pytest.mark.slow
def test_the_pages_on_using_the_starter_run(follow, portrait):
    Path("toolkit/assets").mkdir(parents=True)
    shutil.copy("shades.csv", "toolkit/assets")
    shutil.copy(ROOT / "tests/fixtures/p3-nclx.heic", "other.heic")
    face = Image.open(portrait)
    face.save("selfie.jpg")
    for name, gain in ("window", 1.05), ("lamp", 0.9):
        face.point(lambda level, gain=gain: gain * level).save(f"{name}.jpg")
    for name, level in ("paper", 235), ("card", 125):
        photo = Image.new("RGB", (720, 1080), (level,) * 3)
        photo.paste(face, (100, 0))
        photo.save(f"{name}.jpg")
    follow(USING[0])
    shutil.copytree("bundle", "released")
    follow(*USING[1:])
    assert all(Path(name).exists() for name in ("result.png", "junit.xml", "summary.md"))


@pytest.mark.slow
def test_a_study_of_thirty_goes_from_a_sheet_to_a_checked_bundle_and_a_verdict(follow):
    rows = pd.read_csv(toolkit.simulate("camera", people=45, photos=5))
    numbers = rows["person"].factorize()[0] + 1
    rows = rows.assign(person=[f"P{n:02}" for n in numbers], image="camera/" + rows["image"])
    rows[["L", "a", "b"]] += np.array([1, 2, -2])  # this team's instrument
    study, others = rows[numbers <= 30], rows[numbers > 30]
    for image, person in zip(study["image"], study["person"], strict=True):
        Path("photos", person).mkdir(parents=True, exist_ok=True)
        shutil.copy(image, Path("photos", person))
    study[["person", "L", "a", "b"]].drop_duplicates().to_csv("readings.csv", index=False)
    others.to_csv("others.csv", index=False)
    others[["image", "person"]].to_csv("selfies.csv", index=False)
    printed = follow(*TRAINING)
    (tuned,) = (out for command, out in printed.items() if "--init" in command)
    assert "Better than the starting model" in tuned
    assert "starting model: better" in Path("mine/MODEL_CARD.md").read_text("utf-8")


@pytest.mark.slow
def test_the_page_on_other_models_runs(follow, portrait):
    shutil.copy(portrait, "selfie.jpg")
    toolkit.simulate("photos", people=10, photos=2)
    layers = nn.Conv2d(3, 8, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 3)
    program = torch.export.export(nn.Sequential(*layers).eval(), (torch.zeros(1, 3, 32, 32),))
    torch.export.save(program, "net.pt2")
    Path("nets.py").write_text(NETS)
    np.savez("cases.npz", input=np.random.default_rng(0).normal(size=(32, 4)).astype("float32"))
    follow(*NETWORKS)
    assert "NetSDK.load(context)" in Path("net/app/README.md").read_text("utf-8")


@pytest.mark.slow
def test_the_page_on_projects_runs(follow):
    toolkit.simulate("faces", people=10, photos=2)
    first = dict(reversed(blocks(MANUAL["projects"])))
    Path("nets.py").write_text(first["python"])
    Path("toolkit.toml").write_text(first["toml"])
    printed = follow(*PROJECTS)
    for name in "Parser", "Finish", "Look":
        assert f"{name} coreml" in printed["toolkit check bundle"]
        assert f"toolkit.shopsdk.{name}SDK" in Path("bundle/app/README.md").read_text("utf-8")
    assert "**Passed: no answer changed.**" in Path("changed.md").read_text("utf-8")

    reverse = "    net = parser()\n    for p in net[2].parameters():\n        p.data = p.flip(0)\n"
    Path("nets.py").write_text(f"{first['python']}\ndef backwards():\n{reverse}    return net\n")
    Path("toolkit.toml").write_text(first["toml"].replace(":parser", ":backwards"))
    changes = toolkit.diff("released", toolkit.build(), photos="faces", max_changed=0.05)
    assert [model.status for model in changes.models] == ["failed", "passed", "passed"]


@pytest.mark.parametrize("command", [pytest.param(c, marks=m) for c, m in AFTER_SETUP.items()])
def test_the_commands_after_setup_run(
    command, follow, starter_bundle, user_cache, cli, monkeypatch
):
    monkeypatch.setenv("TOOLKIT_CACHE", user_cache)
    shutil.copytree(starter_bundle("int8"), "bundle")
    outcome = cli(*shlex.split(command)[1:])
    assert outcome.code == 0, outcome


def test_every_example_is_run_or_listed():
    listed = {*NOT_RUN, *AFTER_SETUP}
    assert listed <= commands(MANUAL.values())
    for name, page in MANUAL.items():
        others = [kind for kind, _ in blocks(page) if kind not in ("sh", "python", *NOT_CODE)]
        assert others == OTHER_BLOCKS.get(name, []), name
        for language, code in examples(page):
            runs = language == "python" or code.startswith("toolkit ")
            assert code in listed or (runs and name in USING + TRAINING + NETWORKS + PROJECTS), code


def test_every_command_has_the_options_that_it_is_given():
    root = typer.main.get_command(app)
    for command in commands(PAGES):
        program, *words = shlex.split(command) or [""]
        if program == "toolkit":
            parameters = root.commands.get(words[0], root).params
            known = {option for parameter in parameters for option in parameter.opts}
            assert {word for word in words if word.startswith("--")} <= known, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
