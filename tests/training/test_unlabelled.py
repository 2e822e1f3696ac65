import colour
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from toolkit_export.base.errors import InputError

import toolkit
from toolkit.data.faces import load_faces
from toolkit.data.identity import identify
from toolkit.data.manifest import EYES, read_manifest
from toolkit.network.checkpoint import load_checkpoint
from toolkit.training.fitting import fit
from toolkit.training.journal import run_settings
from toolkit.training.plan import Plan, choose_recipe
from toolkit.training.unlabelled import Unlabelled


def flat_faces(skins, whites):
    """One grey level of skin each, with eyes of another."""
    pictures = np.empty((len(skins), 128, 128, 3), np.uint8)
    pictures[:] = np.reshape(skins, (-1, 1, 1, 1))
    pictures[:, 50:58, 36:92] = np.reshape(whites, (-1, 1, 1, 1))
    return pictures


def estimates_drawn(unlabelled):
    """Each photo that is drawn, by its skin's level, and the L* that it is taught around."""
    lessons = unlabelled.draw(400, np.random.default_rng(0))
    return dict(zip(lessons.crops[:, 0, 0, 0].tolist(), lessons.estimate.round(), strict=True))


def test_one_persons_photos_share_the_lightness_of_those_that_are_well_lit(in_memory):
    photos = in_memory(
        flat_faces([119, 30, 40, 50, 71, 250], [200, 40, 50, 60, 200, 255]), [0] * 6, ""
    )
    photos.people[:] = ["ann", "ann", "bo", "bo", "dark skin", "burnt out"]
    # Those sRGB greys have L* 50 and 30, so the three photos that teach average 43.3.
    assert estimates_drawn(Unlabelled(photos, 43.3)) == {119: 50, 30: 50, 71: 30}
    assert estimates_drawn(Unlabelled(photos, 53.3)) == {119: 60, 30: 60, 71: 40}


def test_photos_that_teach_nothing_are_refused(in_memory):
    with pytest.raises(InputError, match="none is well lit"):
        Unlabelled(in_memory(flat_faces([20, 30], [30, 40]), [0, 0], "a"), 55)


def test_a_lessons_light_follows_its_colour_and_not_the_photos_own(in_memory):
    photos = in_memory(flat_faces([60, 200], [200, 255]), [0, 0], "a")
    lessons = Unlabelled(photos, 50, np.array([50, 50])).draw(2000, np.random.default_rng(0))
    taken = colour.cctf_decoding(lessons.crops[:, 0, 0] / 255)
    shown = colour.XYZ_to_Lab(colour.RGB_to_XYZ(taken * np.exp(lessons.relighting), "sRGB"))
    for part in range(3):
        assert 0.4 < np.corrcoef(shown[:, part], lessons.lab[:, part])[0, 1] < 0.9
    assert abs(np.corrcoef(shown[:, 0], taken[:, 0])[0, 1]) < 0.1


def test_rare_tones_are_drawn_more_often(in_memory):
    photos, estimates = (
        in_memory(flat_faces([119] * 20, [200] * 20), [0] * 20, "a"),
        [40] + [62] * 19,
    )
    lessons = Unlabelled(photos, 60.9, np.array(estimates)).draw(2000, np.random.default_rng(0))
    assert np.mean(lessons.estimate < 50) > 0.25


def test_one_persons_photos_come_to_agree(examples, in_memory):
    """The same photos, with and without saying who is who. Each pair has one light and one dark."""
    pictures = examples[0].pictures[np.argsort(examples[0].lab[:, 0])[np.r_[:4, -4:0]]]

    def disagreement(people):
        photos = in_memory(pictures, [0] * 8, "")
        photos.people[:] = people
        plan = Plan(choose_recipe("default", epochs=12, batch_size=8))
        mean = fit(*examples, plan, unlabelled=Unlabelled(photos, 50)).gaussians(pictures)[0]
        return np.linalg.norm(mean[:4] - mean[4:], axis=1).mean()

    assert disagreement([*"abcdabcd"]) < 0.5 * disagreement([*"abcdefgh"])


@pytest.fixture
def selfies(drawn, tmp_path):
    rows = []
    for number, picture in enumerate(drawn[0][40:]):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
        rows.append([f"{number}.png", 46.08, 53.76, 81.92, 53.76])
    pd.DataFrame(rows, columns=["image", *EYES]).to_csv(tmp_path / "selfies.csv", index=False)
    return tmp_path / "selfies.csv"


def test_train_learns_from_and_remembers_photos_without_readings(cli, manifest, selfies, tmp_path):
    outcome = cli(
        "train", "--data", manifest, "--unlabelled", selfies, "--epochs", 1, "--out", tmp_path / "m"
    )
    assert "of 40 unlabelled photos take part" in outcome.err
    model, plain = (
        load_checkpoint(tmp_path / "m"),
        toolkit.train(manifest, tmp_path / "p", epochs=1),
    )
    assert model.info.data.unlabelled.photos == 40 and not model.info.provenance.reads_exposure
    assert model.info.history != plain.info.history
    rows = identify(read_manifest(selfies, labelled=False).rows)
    assert model.seen_rows(rows).all() and not plain.seen_rows(rows).any()


def test_people_who_calibrate_or_test_never_train_as_unlabelled(manifest, tmp_path):
    renamed = read_manifest(manifest).rows[["image", *EYES]].drop_duplicates()
    renamed.to_csv(tmp_path / "same.csv", index=False)
    data = toolkit.train(
        manifest, tmp_path / "m", unlabelled=tmp_path / "same.csv", epochs=1
    ).info.data
    assert data.unlabelled.photos == data.training.people == 14


def test_the_papers_recipe_cannot_use_unlabelled_photos(cli, manifest, tmp_path):
    arguments = ["--unlabelled", manifest, "--recipe", "paper", "--out", tmp_path / "m"]
    outcome = cli("train", "--data", manifest, *arguments)
    assert outcome.code == 2 and "augmentation" in outcome.err


def test_a_released_checkpoints_trunk_fine_tunes(write_manifest, selfies, repository, tmp_path):
    manifest = write_manifest(range(10, 30))  # from the darkest skin to the lightest
    released = repository / "tests/fixtures/checkpoint-1.safetensors"
    tuned = toolkit.train(
        manifest, tmp_path / "m", unlabelled=selfies, init=released, epochs=1, cross_validate=False
    )
    assert tuned.info.architecture.trunk == "mobile"
    assert np.isfinite(tuned.info.history[0].held_out_error)


def test_estimates_take_the_place_of_how_light_a_photo_looks(in_memory):
    photos = in_memory(flat_faces([20, 30, 119, 250], [30, 40, 200, 255]), [0] * 4, "")
    photos.people[:] = ["ann", "ann", "well lit", "burnt out"]
    estimates = np.array([60, 64, np.nan, 41])
    assert estimates_drawn(Unlabelled(photos, 55, estimates)) == {20: 62, 30: 62, 250: 41}
    assert estimates_drawn(Unlabelled(photos, 50, estimates)) == {20: 57, 30: 57, 250: 36}


def with_estimates(selfies, estimates):
    path = selfies.with_name("estimated.csv")
    pd.read_csv(selfies).assign(estimated_L=estimates).to_csv(path, index=False)
    return path


def test_a_model_learns_estimates_even_against_appearances(drawn, manifest, selfies, tmp_path):
    pictures, lightness = drawn[0][40:], drawn[1][40:, 0]

    def correlation(estimates):
        data = {"unlabelled": with_estimates(selfies, estimates), "overwrite": True}
        model = toolkit.train(manifest, tmp_path / "m", epochs=20, batch_size=4, **data)
        return np.corrcoef(model.gaussians(pictures)[0][:, 0], lightness)[0, 1]

    assert correlation(lightness) > 0.5
    assert correlation(110 - lightness) < 0


def test_a_run_does_not_resume_with_other_estimates(manifest, selfies):
    training = load_faces(read_manifest(manifest))

    def settings(estimate):
        listed = read_manifest(with_estimates(selfies, estimate), labelled=False)
        return run_settings(Plan(), training, "", load_faces(listed))

    assert settings(50) == settings(50.0) != settings(51)


def test_a_rating_on_another_scale_is_refused(cli, manifest, selfies, tmp_path):
    rated = with_estimates(selfies, [3] + [""] * 39)
    outcome = cli("train", "--data", manifest, "--unlabelled", rated, "--out", tmp_path / "m")
    assert outcome.code == 2 and "estimated_L must be an L* from 5 to 100" in outcome.err
