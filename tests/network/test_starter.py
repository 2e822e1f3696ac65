"""The packaged weights read colour. Its figures on real photos need data that is not here."""

import colour
import numpy as np
import pytest
from PIL import Image, ImageDraw

from toolkit.simulator.faces import drawn_faces


def test_it_follows_lightness_and_undertone_on_faces_whose_features_tell_nothing(model):
    pictures, lab = drawn_faces(280, seed=11)
    answers = model.run(pictures)["lab"]
    for part, least in enumerate((0.85, 0.5, 0.7)):
        assert np.corrcoef(answers[:, part], lab[:, part])[0, 1] > least
    assert (answers - lab)[lab[:, 0] < 40, 0].mean() < 4


def test_it_is_never_surer_than_an_instrument_even_of_the_darkest_skin(model):
    covariance = model.run(drawn_faces(280, seed=11)[0])["covariance"]
    assert np.linalg.eigvalsh(covariance).min() > 0.8**2


def test_a_slight_change_of_colour_counts_and_a_strong_cast_raises_doubt(model):
    light = colour.cctf_decoding(drawn_faces(40, seed=11)[0] / 255)
    plain, yellower, cast = (
        model.run(np.uint8(np.round(255 * colour.cctf_encoding((light * gains).clip(0, 1)))))
        for gains in (1, (1, 1, 0.85), (1.2, 0.9, 0.25))
    )
    assert np.median(yellower["lab"][:, 2] - plain["lab"][:, 2]) > 0.3
    assert np.median(cast["lab"][:, 2] - plain["lab"][:, 2]) < 4  # the pixels' b* rises by 30
    assert np.mean(cast["log_det"] > plain["log_det"]) > 0.85


@pytest.mark.parametrize(
    "ovals, paint",
    [
        ([(48, 87, 80, 100)], (170, 20, 45)),
        ([(36, 82, 92, 126)], (40, 30, 26)),
        ([(31, 44, 61, 65), (67, 44, 97, 65)], (18, 18, 22)),
    ],
    ids=["lipstick", "beard", "dark glasses"],
)
def test_what_is_worn_on_a_face_hardly_moves_its_colour(model, portrait, ovals, paint):
    crop = model.predict(portrait).crop.pixels
    worn = Image.fromarray(crop)
    for oval in ovals:
        ImageDraw.Draw(worn).ellipse(oval, paint)
    before, after = model.run(np.stack([crop, np.asarray(worn)]))["lab"]
    assert np.linalg.norm(after - before) < 3
