import numpy as np
import pytest

from toolkit.photos.advice import Advice
from toolkit.photos.align import align
from toolkit.photos.crop import crop_face
from toolkit.photos.face import Face
from toolkit.photos.finder import BUILT_IN
from toolkit.simulator.faces import drawn_faces

EYES = np.array([122 + 150j, 205 + 147j])  # the pupils, model-labelled from an enlargement


def test_alignment_puts_the_eyes_where_the_contract_says():
    y, x = np.indices((256, 256))
    ramps = np.uint8(np.dstack([x, y, x]))  # each pixel holds its centre, less a half
    left, right = 90 + 100j, 150 + 120j
    crop = align(ramps, (left.real, left.imag), (right.real, right.imag))
    y, x = np.indices((40, 50)) + 40.5
    source = left + (right - left) * (x + 1j * y - 128 * (0.36 + 0.42j)) / (128 * 0.28)
    assert abs(crop[40:80, 40:90, 0] + 0.5 - source.real).max() <= 0.5
    assert abs(crop[40:80, 40:90, 1] + 0.5 - source.imag).max() <= 0.5


def test_reducing_does_not_alias():
    stripes = np.uint8(255 * (np.indices((1500, 1500, 3))[1] % 2))
    assert abs(align(stripes, (600, 700), (887, 700)).astype(int) - 128).max() <= 8


def test_dark_skin_in_good_light_is_not_called_a_dark_photo():
    face = np.full((128, 128, 3), (50, 33, 26), np.uint8)
    face[52:56, 40:52] = face[52:56, 76:88] = (130, 120, 115)
    aligned = Face((0.36 * 128, 0.42 * 128), (0.64 * 128, 0.42 * 128))
    assert crop_face(face, aligned).advice == ()
    assert crop_face(face // 4, aligned).advice == (Advice.TOO_DARK,)


def test_the_eyes_may_be_given_in_either_order(clean):
    crops = [crop_face(np.asarray(clean), Face.at(*eyes)).pixels for eyes in (EYES, EYES[::-1])]
    np.testing.assert_array_equal(*crops)


@pytest.mark.parametrize("light", [(1, 1, 1), (1, 0.8, 0.5), (0.4, 0.3, 0.2), (0.2, 0.2, 0.2)])
def test_warm_or_dim_light_on_a_face_that_fills_the_photo_is_not_one_hue(light, clean):
    pixels = np.uint8(np.asarray(clean)[110:270, 90:240] * light)
    crop_face(pixels, Face.at(*(EYES - (90 + 110j))))


def test_drawn_faces_before_plain_walls_are_not_one_hue():
    assert BUILT_IN.quality(drawn_faces(200, 0)[0])["no_colour"].max() <= 1
