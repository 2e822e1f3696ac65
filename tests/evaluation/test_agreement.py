import json

import colour
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

from toolkit.data.faces import load_faces
from toolkit.data.manifest import EYES, read_manifest
from toolkit.evaluation.agreement import measure_agreement, references

PEOPLE = 16
RANDOM = np.random.default_rng(0)
SKIN = np.c_[np.linspace(35, 66, PEOPLE), RANDOM.normal((11, 16), 2, (PEOPLE, 2))]
LIGHTS = {"lamp": (1.5, 1.3, 1.0), "shade": (0.5, 0.55, 0.7)}  # gains in linear light
TRUTH = SKIN.repeat(2, axis=0)


def lab_of(levels):
    return colour.XYZ_to_Lab(colour.sRGB_to_XYZ(np.asarray(levels) / 255))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Each person under both lights: skin, with eyes, a mouth and a backdrop of other colours."""
    folder, rows = tmp_path_factory.mktemp("lit"), []
    for person, lab in enumerate(SKIN):
        linear = colour.XYZ_to_RGB(colour.Lab_to_XYZ(lab), "sRGB")
        for light, gain in LIGHTS.items():
            levels = np.rint(255 * colour.cctf_encoding(linear * gain))
            pixels = RANDOM.integers(256, size=(128, 128, 3), dtype=np.uint8)
            pixels[26:44, 50:78] = pixels[63:82, 36:92] = levels
            Image.fromarray(pixels).save(path := folder / f"{person}-{light}.png")
            rows.append((path, f"volunteer-{person}", light, levels))
    table = pd.DataFrame(rows, columns=["image", "person", "light", "levels"])
    table[list(EYES)] = 46.08, 53.76, 81.92, 53.76
    return table


@pytest.fixture(scope="module")
def apparent(table):
    return lab_of([*table["levels"]])


@pytest.fixture(scope="module")
def measure(write_manifest):
    def measured(table, answers, studio=False):
        manifest = read_manifest(write_manifest(table.drop(columns="levels")), labelled=None)
        return measure_agreement(references(load_faces(manifest), studio), answers, studio)

    return measured


def test_the_figures_are_scipys_against_the_other_photo(table, apparent, measure):
    answers = TRUTH + RANDOM.normal(0, 3, TRUTH.shape)
    found = measure(table.drop(columns="light"), answers).overall
    other = apparent.reshape(PEOPLE, 2, 3)[:, ::-1].reshape(-1, 3)
    agreements = [getattr(found, f"agreement_{part}").value for part in "lab"]
    assert agreements == pytest.approx(stats.pearsonr(answers, other).statistic, abs=1e-3)
    deviations = [getattr(found, f"deviation_{part}").value for part in "lab"]
    assert deviations == pytest.approx(answers.std(axis=0, ddof=1))
    darkest = np.argsort(other[:, 0])[:4]
    assert found.darkest_eighth.value == pytest.approx(answers[darkest, 0].mean())
    assert found.agreement_l.low < found.agreement_l.value < found.agreement_l.high


def test_reading_the_skin_beats_a_light_meter_and_a_constant(table, apparent, measure):
    reader, meter = (measure(table, answers).overall for answers in (TRUTH, apparent))
    assert reader.agreement_l.value > 0.99 and meter.agreement_l.value < 0.75
    assert reader.darkest_eighth.value == pytest.approx(SKIN[:2, 0].mean())
    constant = measure(table, np.full_like(TRUTH, 55.3)).overall
    assert constant.agreement_l is None and constant.deviation_l.value == pytest.approx(0, abs=1e-6)


def test_a_group_whose_skin_is_ignored_shows(table, measure):
    answers = TRUTH.copy()
    answers[:PEOPLE, 0] = 45 + np.tile([-1, 1], PEOPLE // 2)
    groups = measure(table.assign(group=np.repeat([*"xy"], PEOPLE)), answers).groups
    shares = {name: scores.agreement_l.value for name, scores in groups.items()}
    assert shares == pytest.approx({"x": 0, "y": 1}, abs=0.02)


def test_only_a_studio_gives_a_lone_photo_a_reference(table, apparent, measure):
    listed = [0, 1, 2, 3, 4, 5, 6, 8, 8]  # the last two people have one photo, once listed twice
    found = measure(table.iloc[listed], TRUTH[listed]).overall
    assert (found.people, found.photos) == (3, 6)
    lone, answers = table[::2].drop(columns="light"), apparent[::2]
    assert measure(lone, answers).overall.agreement_l is None
    studio = measure(lone, answers, studio=True).overall
    assert (studio.photos, studio.agreement_b.value) == (PEOPLE, pytest.approx(1, abs=1e-4))


def test_the_command_says_what_one_photo_a_person_needs(cli, rows, write_manifest):
    data = write_manifest(rows[:24:3].drop(columns=["L", "a", "b", "best_shade"]))
    outcome = cli("evaluate", "--data", data, "--verbose")
    assert "add --studio" in " ".join(outcome.out.split()) and "Agreement in L*" not in outcome.out
    agreement = json.loads(cli("evaluate", "--data", data, "--studio", "--json").out)["agreement"]
    assert agreement["studio"] and agreement["overall"]["photos"] == 8
