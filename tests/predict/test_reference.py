import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import toolkit
from toolkit import Face, Reference, Refusal, RefusedError
from toolkit.domain.colour import decode, encode
from toolkit.evaluation.metrics import inside_ellipsoid
from toolkit.photos.reference import cut_patch
from toolkit.simulator import sheets
from toolkit.simulator.people import choose_people
from toolkit_export.base.errors import InputError
from toolkit_export.formats import TARGETS

SHEET = (110, 300, 96, 48)


def holding(clean, sheet=(238, 238, 243)):
    pixels = np.array(clean)
    pixels[296:352, 106:210] = sheet
    return pixels


def test_dim_light_is_not_taken_for_dark_skin(model, clean):
    photo = holding(clean)
    dim = encode(0.45 * decode(photo / 255))
    bright, dimmed = (model.predict(one, reference=SHEET) for one in (photo, dim))
    darker_skin = model.predict(holding(Image.fromarray(dim)), reference=SHEET)
    assert abs(dimmed.lab[0] - bright.lab[0]) < 0.5 * (bright.lab[0] - darker_skin.lab[0])


def test_the_whole_answer_follows_the_corrected_gaussian(clean, shades):
    model = toolkit.load(shades=shades)
    plain, answer = (model.predict(holding(clean), reference=one) for one in (None, SHEET))
    assert answer.log_det == pytest.approx(np.linalg.slogdet(answer.covariance)[1])
    assert answer.sigma**2 == pytest.approx(np.linalg.eigvalsh(answer.covariance)[2])
    assert not np.allclose(answer.bar_lab, plain.bar_lab)
    assert not np.allclose(answer.shade_score, plain.shade_score)


@pytest.mark.parametrize(
    ("rectangle", "sheet", "reason"),
    [
        ((280, 300, 41, 48), 230, Refusal.REFERENCE_OUTSIDE),
        ((-1, 300, 96, 48), 230, Refusal.REFERENCE_OUTSIDE),
        ((110, 300, 96, 11), 230, Refusal.REFERENCE_TOO_SMALL),
        ((100, 180, 30, 30), 230, Refusal.REFERENCE_ON_FACE),
        ((0, 0, 320, 360), 230, Refusal.REFERENCE_ON_FACE),
        (SHEET, (240, 245, 255), Refusal.REFERENCE_CLIPPED),
        (SHEET, 20, Refusal.REFERENCE_TOO_DARK),
        (SHEET, np.repeat([235, 180], 52)[:, None], Refusal.REFERENCE_UNEVEN),
        ((110, 300, 96, 16), np.repeat([235, 60], (84, 20))[:, None], Refusal.REFERENCE_UNEVEN),
        (SHEET, (215, 150, 120), Refusal.REFERENCE_MISMATCHED),  # a hand
        (SHEET, (60, 110, 200), Refusal.REFERENCE_MISMATCHED),
    ],
)
def test_a_patch_that_cannot_be_trusted_is_refused(rectangle, sheet, reason, model, clean):
    with pytest.raises(RefusedError) as refusal:
        model.predict(holding(clean, sheet), reference=rectangle)
    assert refusal.value.reason == reason and reason.message


def test_the_patch_spans_a_tall_rectangle():
    rows = np.broadcast_to(np.arange(200, dtype=np.uint8)[:, None, None], (200, 200, 3))
    patch = cut_patch(rows, Reference((0, 10, 16, 116)), Face((120, 50), (150, 50)))
    assert patch[:, 0, 0].tolist() == [*range(10, 26), *range(60, 76), *range(110, 126)]


def test_the_command_takes_a_rectangle_and_a_colour(model, clean, cli, tmp_path):
    Image.fromarray(photo := holding(clean, 140)).save(path := tmp_path / "card.png")
    arguments = "predict", path, "--json", "--reference", "110, 300, 96, 48"
    answer = json.loads(cli(*arguments, "--reference-lab", "50,0,-1.5").out)
    assert answer["reference"] == {"rectangle": [*SHEET], "lab": [50, 0, -1.5]}
    expected = model.predict(photo, reference=Reference(SHEET, (50, 0, -1.5)))
    np.testing.assert_allclose(answer["lab"], expected.lab)
    as_paper = cli(*arguments)
    assert as_paper.code == 2 and json.loads(as_paper.out)["reason"] == "reference_mismatched"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--reference 1,2,3", "4 numbers, X,Y,W,H, not '1,2,3'"),
        ("--reference 1,2,3,wide", "4 numbers"),
        ("--reference 1,2,nan,4", "4 numbers"),
        ("--reference 9,9,-20,20", "width and height are -20 and 20"),
        ("--reference 0,0,20,20 --reference-lab 50", "3 numbers, L,a,b"),
        ("--reference 0,0,20,20 --reference-lab 255,255,255", "L* from 30 to 100"),
        ("--reference 0,0,20,20 --reference-lab 50,60,0", "chroma 60"),
        ("--reference-lab 50,0,0", "Mark it with --reference"),
    ],
)
def test_bad_options_are_named(options, words, portrait, cli):
    outcome = cli("predict", portrait, *options.split())
    assert outcome.code == 2 and words in " ".join(outcome.err.split()) and not outcome.out


@pytest.mark.parametrize("reference", ["1234", 5, (), (1, 2, None, 4)])
def test_python_names_a_bad_rectangle(reference, model, portrait):
    with pytest.raises(InputError, match="4 numbers"):
        model.predict(portrait, reference=reference)


@pytest.mark.parametrize("target", TARGETS)
def test_a_bundle_corrects_as_pytorch_does(target, model, clean, starter_bundle):
    bundled = toolkit.load(starter_bundle("int8"), target=target)
    ours, theirs = (one.predict(holding(clean), reference=SHEET) for one in (bundled, model))
    assert np.linalg.norm(ours.lab - theirs.lab) < 0.5
    assert bundled.surface_graph.file == bundled.source.models["SkinReference"].model_path(target)


def test_a_bundle_without_the_later_graphs_still_corrects_advises_and_is_still_a_baseline(
    model, clean, starter_bundle, tmp_path
):
    older = shutil.copytree(starter_bundle("int8"), tmp_path / "older")
    record = json.loads((older / "bundle.json").read_bytes())
    assert record["other_models"].pop()["contract"]["name"] == "PhotoQuality"
    assert record["other_models"].pop()["contract"]["name"] == "SkinReference"
    (older / "bundle.json").write_text(json.dumps(record))
    bundled = toolkit.load(older)
    ours, theirs = (one.predict(holding(clean), reference=SHEET) for one in (bundled, model))
    assert np.linalg.norm(ours.lab - theirs.lab) < 0.5
    assert bundled.predict(np.asarray(clean) // 6).advice == ("too_dark",)
    options = {"targets": ["tflite"], "cases": 1, "max_slowdown": 1e6}
    assert toolkit.check(starter_bundle("int8"), baseline=older, **options).status == "passed"


def test_simulated_paper_lessens_the_error_and_the_ellipsoid_stays_honest(model):
    rng, paper, errors, answers = np.random.default_rng(0), Reference(sheets.UNDER_CHIN), [], []
    for person in choose_people(200, rng):
        photo = sheets.photograph_with_sheet(person, paper, rng)
        try:
            pair = [model.predict(photo, sheets.FACE, reference=one) for one in (None, paper)]
        except RefusedError:
            continue
        errors.append([one.lab - person.lab for one in pair])
        answers.append(pair[1].covariance)
    without, with_paper = np.linalg.norm(errors, axis=2).mean(axis=0)
    assert len(errors) > 130 and with_paper < 0.9 * without
    assert inside_ellipsoid(np.array(errors)[:, 1], np.array(answers), 0.9).mean() > 0.82


def test_in_a_session_frames_with_a_sheet_replace_the_others_and_repeat_one_error(model, clean):
    session = toolkit.Session(model)
    plain, corrected = (model.predict(holding(clean), reference=one) for one in (None, SHEET))
    for frame in plain, plain, plain, corrected:
        combined = session.add(frame)
    assert combined.left_out == (0, 1, 2)
    np.testing.assert_allclose(combined.lab, corrected.lab)
    for shift in np.random.default_rng(0).normal(0, 1.5, (10, 3)):
        combined = session.add(replace(corrected, lab=corrected.lab + shift))
    assert combined.sigma > 0.98 * corrected.sigma
