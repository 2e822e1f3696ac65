import colour
import numpy as np
import pytest

import toolkit
from toolkit.data.faces import load_faces
from toolkit.data.identity import identify
from toolkit.data.manifest import EYES, read_manifest
from toolkit.network.checkpoint import load_checkpoint
from toolkit.training.fitting import fit
from toolkit.training.journal import run_settings
from toolkit.training.plan import Plan
from toolkit.training.recipes import Recipe
from toolkit.training.unlabelled import Unlabelled
from toolkit_export.base.errors import InputError


@pytest.fixture
def flat_faces(in_memory):
    """One grey level of skin each, with eyes of another."""

    def make(skins, whites):
        pictures = np.empty((len(skins), 128, 128, 3), np.uint8)
        pictures[:] = np.reshape(skins, (-1, 1, 1, 1))
        pictures[:, 50:58, 36:92] = np.reshape(whites, (-1, 1, 1, 1))
        return in_memory(pictures, [0] * len(skins), "a")

    return make


def estimates_drawn(unlabelled):
    """Each photo that is drawn, by its skin's level, and the L* that it is taught around."""
    lessons = unlabelled.draw(400, np.random.default_rng(0))
    return dict(zip(lessons.crops[:, 0, 0, 0].tolist(), lessons.estimate.round(), strict=True))


def test_one_persons_photos_share_the_lightness_of_those_that_are_well_lit(flat_faces):
    photos = flat_faces([119, 30, 40, 50, 71, 250], [200, 40, 50, 60, 200, 255])
    photos.people[:] = ["ann", "ann", "bo", "bo", "dark skin", "burnt out"]
    # Those sRGB greys have L* 50 and 30, so the three photos that teach average 43.3.
    assert estimates_drawn(Unlabelled(photos, 43.3)) == {119: 50, 30: 50, 71: 30}
    assert estimates_drawn(Unlabelled(photos, 53.3)) == {119: 60, 30: 60, 71: 40}


def test_photos_that_teach_nothing_are_refused(flat_faces):
    with pytest.raises(InputError, match="none is well lit"):
        Unlabelled(flat_faces([20, 30], [30, 40]), 55)


def test_a_lessons_light_follows_its_colour_and_not_the_photos_own(flat_faces):
    photos = flat_faces([60, 200], [200, 255])
    lessons = Unlabelled(photos, 50, np.array([50, 50])).draw(2000, np.random.default_rng(0))
    taken = colour.cctf_decoding(lessons.crops[:, 0, 0] / 255)
    shown = colour.XYZ_to_Lab(colour.RGB_to_XYZ(taken * np.exp(lessons.relighting), "sRGB"))
    for part in range(3):
        assert 0.4 < np.corrcoef(shown[:, part], lessons.lab[:, part])[0, 1] < 0.9
    assert abs(np.corrcoef(shown[:, 0], taken[:, 0])[0, 1]) < 0.1


def test_rare_tones_are_drawn_more_often(flat_faces):
    photos, estimates = flat_faces([119] * 20, 200), [40] + [62] * 19
    lessons = Unlabelled(photos, 60.9, np.array(estimates)).draw(2000, np.random.default_rng(0))
    assert np.mean(lessons.estimate < 50) > 0.25


def test_one_persons_photos_come_to_agree(examples, in_memory):
    """The same photos, with and without saying who is who. Each pair has one light and one dark."""
    pictures = examples[0].pictures[np.argsort(examples[0].lab[:, 0])[np.r_[:4, -4:0]]]

    def disagreement(people):
        photos = in_memory(pictures, [0] * 8, "")
        photos.people[:] = people
        plan = Plan(Recipe(epochs=12, batch_size=8))
        mean = fit(*examples, plan, unlabelled=Unlabelled(photos, 50)).gaussians(pictures)[0]
        return np.linalg.norm(mean[:4] - mean[4:], axis=1).mean()

    assert disagreement([*"abcdabcd"]) < 0.5 * disagreement([*"abcdefgh"])


@pytest.fixture
def selfies(photos, write_manifest):
    """A manifest of forty other faces, without readings but with any columns that are given."""
    return lambda **columns: write_manifest(photos[40:][["image", *EYES]].assign(**columns))


def test_train_learns_from_and_remembers_photos_without_readings(command, manifest, selfies, out):
    outcome = command("--unlabelled", selfies(), "--epochs", 1)
    assert "of 40 unlabelled photos take part" in outcome.err
    model, plain = load_checkpoint(out), toolkit.train(manifest, out.with_name("plain"), epochs=1)
    assert model.info.data.unlabelled.photos == 40 and not model.info.provenance.reads_exposure
    assert model.info.history != plain.info.history
    rows = identify(read_manifest(selfies(), labelled=False).rows)
    assert model.seen_rows(rows).all() and not plain.seen_rows(rows).any()


def test_people_who_calibrate_or_test_never_train_as_unlabelled(
    photos, write_manifest, manifest, out
):
    nameless = write_manifest(photos[:20][["image", *EYES]])
    data = toolkit.train(manifest, out, unlabelled=nameless, epochs=1).info.data
    assert data.unlabelled.photos == data.training.people == 14


def test_a_released_checkpoints_trunk_fine_tunes(manifest_of, selfies, repository, out):
    manifest = manifest_of(range(10, 30))  # from the darkest skin to the lightest
    released = repository / "tests/fixtures/checkpoint-1.safetensors"
    tuned = toolkit.train(
        manifest, out, unlabelled=selfies(), init=released, epochs=1, cross_validate=False
    )
    assert tuned.info.architecture.trunk == "mobile"
    assert np.isfinite(tuned.info.history[0].held_out_error)


def test_estimates_take_the_place_of_how_light_a_photo_looks(flat_faces):
    photos = flat_faces([20, 30, 119, 250], [30, 40, 200, 255])
    photos.people[:] = ["ann", "ann", "well lit", "burnt out"]
    estimates = np.array([60, 64, np.nan, 41])
    assert estimates_drawn(Unlabelled(photos, 55, estimates)) == {20: 62, 30: 62, 250: 41}
    assert estimates_drawn(Unlabelled(photos, 50, estimates)) == {20: 57, 30: 57, 250: 36}


def test_a_model_learns_estimates_even_against_appearances(drawn, manifest, selfies, out):
    pictures, lightness = drawn[0][40:], drawn[1][40:, 0]

    def correlation(estimates):
        data = {"unlabelled": selfies(estimated_L=estimates), "overwrite": True}
        model = toolkit.train(manifest, out, epochs=20, batch_size=4, **data)
        return np.corrcoef(model.gaussians(pictures)[0][:, 0], lightness)[0, 1]

    assert correlation(lightness) > 0.5
    assert correlation(110 - lightness) < 0


def test_a_run_does_not_resume_with_other_estimates(manifest, selfies):
    training = load_faces(read_manifest(manifest))

    def settings(estimate):
        listed = read_manifest(selfies(estimated_L=estimate), labelled=False)
        return run_settings(Plan(), training, "", load_faces(listed))

    assert settings(50) == settings(50.0) != settings(51)


def test_a_rating_on_another_scale_is_refused(command, selfies):
    outcome = command("--unlabelled", selfies(estimated_L=[3] + [""] * 39))
    assert outcome.code == 2 and "estimated_L must be an L* from 5 to 100" in outcome.err
