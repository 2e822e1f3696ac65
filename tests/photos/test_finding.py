from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from sklearn.datasets import load_sample_images

import toolkit
from toolkit.domain.colour import encode
from toolkit.photos import yunet
from toolkit.photos.crop import crop_face
from toolkit.photos.face import Face
from toolkit.photos.finder import BUILT_IN, Finder
from toolkit.photos.finding import examine
from toolkit.photos.graphs import Graph
from toolkit.simulator import canvas
from toolkit.simulator.drawing import draw_head
from toolkit.simulator.faces import drawn_faces
from toolkit.simulator.scenes import masked

EYES = np.array([122 + 150j, 205 + 147j])  # the pupils, model-labelled from an enlargement


def refusal(picture):
    with pytest.raises(toolkit.RefusedError) as caught:
        crop_face(np.asarray(picture))
    return caught.value.reason


def eyes_in(picture, finder=BUILT_IN):
    return np.array(crop_face(np.asarray(picture), finder=finder).face.eyes)


@pytest.mark.parametrize("gain", [1, 0.55, 0.25])
@pytest.mark.parametrize("degrees", [-45, -20, 0, 20, 70, 135])
def test_the_eyes_are_found_in_dim_and_tilted_photos(gain, degrees, clean):
    picture = clean.point(lambda level: gain * level).rotate(degrees, Image.Resampling.BICUBIC)
    centre = complex(*clean.size) / 2
    expected = centre + (EYES - centre) * np.exp(-1j * np.radians(degrees))
    assert abs(eyes_in(picture) - expected).max() < 9


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_an_untagged_sideways_photo_gives_the_upright_colour(turns, clean, model):
    upright, turned = (model.predict(np.rot90(np.asarray(clean), k)) for k in (0, turns))
    assert np.linalg.norm(turned.lab - upright.lab) < 0.1


def test_a_forehead_upside_down_is_not_taken_for_a_mask(model):
    upright = drawn_faces(1, 225)[0][0]
    turned = np.rot90(upright, 2)
    assert examine(turned, BUILT_IN.graph, (47 + 76j, 82 + 76j)).covered
    eyes, turned_eyes = (np.array(model.predict(p).crop.face.eyes) for p in (upright, turned))
    assert abs(128 + 128j - turned_eyes - eyes).max() < 0.25  # pixels


def test_a_masked_face_is_not_taken_for_a_bare_one_upside_down():
    picture = masked(drawn_faces(1, 8)[0][0], (240, 240, 240))
    (found,) = BUILT_IN.find(picture)
    assert not examine(picture, BUILT_IN.graph, found.face.eyes[::-1]).covered
    assert refusal(picture) == "cheeks_covered"


@pytest.mark.parametrize("size", [(640, 480), (1500, 2000), (4000, 3000), (3000, 400)])
@pytest.mark.parametrize("place", [(0, 0), (0.37, 0.6), (1, 1)])
def test_a_face_is_found_anywhere_in_a_large_photo(size, place, clean):
    photo = Image.new("RGB", size, (90, 110, 130))
    corner = np.int64(place * np.subtract(size, clean.size))
    photo.paste(clean, tuple(corner))
    assert abs(eyes_in(photo) - EYES - complex(*corner)).max() < 9


def test_an_upright_selfie_takes_three_passes_at_any_size(clean):
    for scale in (1, 9):
        views = []
        counting = Finder(graph=lambda view, to=views: to.append(view) or BUILT_IN.graph(view))
        found = eyes_in(clean.resize((320 * scale, 360 * scale)), counting)
        assert len(views) == 3 and abs(found / scale - EYES).max() < 9


def beside(size, *placements):
    """A photo of pictures, each scaled and with its top left corner at x + iy."""
    photo = Image.new("RGB", size, (120, 125, 128))
    for picture, scale, corner in placements:
        resized = picture.resize(np.rint(np.multiply(picture.size, scale)).astype(int).tolist())
        photo.paste(resized, (int(corner.real), int(corner.imag)))
    return photo


@pytest.mark.parametrize("turns", [0, 1])
@pytest.mark.parametrize(
    ("size", "larger", "smaller"),
    [
        ((1200, 900), (0.8, 733 + 340j), (0.55, 526 + 390j)),
        ((1280, 720), (1.2, 100 + 100j), (0.6, 900 + 50j)),
        ((720, 1280), (1.7, 20 + 600j), (0.6, 400 + 100j)),
        ((1000, 1000), (1.1, 600 + 600j), (0.45, 0j)),
        ((3000, 2000), (2.5, 2100 + 300j), (1.2, 500 + 1200j)),
    ],
)
def test_two_faces_are_counted_and_the_larger_is_read(size, larger, smaller, turns, clean):
    photo = np.asarray(beside(size, (clean, *larger), (clean, *smaller)))
    eyes = larger[0] * EYES + larger[1]
    crop = crop_face(np.rot90(photo, turns))
    expected = -1j * (eyes - size[0]) if turns else eyes
    assert crop.faces_found == 2 and abs(crop.face.eyes - expected).max() < 9 * larger[0]


def test_the_larger_face_is_read_where_the_whole_photo_shows_only_the_smaller(clean):
    for corner in 733 + 1j * np.arange(100, 500, 50):
        photo = beside((1200, 900), (clean, 0.75, 426 + 300j), (clean, 0.85, corner))
        assert abs(eyes_in(photo) - 0.85 * EYES - corner).max() < 9


def test_looking_for_company_takes_a_camera_frame_two_more_passes(clean):
    views = []
    counting = Finder(graph=lambda view: views.append(view) or BUILT_IN.graph(view))
    assert len(counting.find(np.asarray(beside((640, 480), (clean, 1.1, 150 + 50j))))) == 1
    assert len(views) == 5


@pytest.mark.parametrize(("belief", "count"), [(0.99, 1), (0.9999, 2)])
def test_covered_company_counts_only_if_it_is_surely_a_face(belief, count, clean):
    def covering(view):
        outputs = BUILT_IN.graph(view)
        face = np.where(outputs["face"] > 0.9, belief, 0)
        return outputs | {"face": face, "covered": np.ones(1)}

    photo = beside((1280, 720), (clean, 1.5, 100 + 100j), (clean, 0.6, 900 + 50j))
    assert len(Finder(graph=covering).find(np.asarray(photo))) == count


def test_every_reference_case_is_found_with_bare_cheeks():
    found = [BUILT_IN.find(face) for face in drawn_faces(256, 7_001)[0]]
    assert [[one.covered for one in faces] for faces in found] == [[False]] * 256


@pytest.mark.parametrize("skin", [(0.07, 0.04, 0.025), (0.25, 0.14, 0.09), (0.6, 0.4, 0.3)])
def test_drawn_eyes_are_placed_within_two_pixels(skin):
    rng, wall = np.random.default_rng(0), np.full((128, 128, 3), (0.3, 0.4, 0.5), np.float32)
    truth = np.array(canvas.EYES_X) + 1j * canvas.EYES_Y
    for _ in range(8):
        assert abs(eyes_in(encode(draw_head(np.array(skin), 0.01, wall, rng))) - truth).max() < 2


def test_pictures_without_a_face_get_no_colour(clean):
    page = Image.new("RGB", (640, 480), (240, 225, 190))
    ImageDraw.Draw(page).text((9, 9), "o_o  Skin tone 0.0 (^.^)\n" * 8, "navy", font_size=50)
    noise = np.random.default_rng(0).integers(256, size=(480, 640, 3), dtype=np.uint8)
    blank = [np.full((480, 640, 3), colour, np.uint8) for colour in (0, 255, (200, 150, 120))]
    tiny = [noise[:1, :1], noise[:1], noise[:, :2]]
    parts = [clean.crop(box) for box in ((0, 260, 320, 360), (170, 165, 240, 215))]
    for picture in (page, noise, *blank, *tiny, *parts, *load_sample_images().images):
        assert refusal(picture) == "no_face"


@pytest.mark.parametrize("colour", ["white", "black", "lightblue", "red", (215, 150, 115)])
def test_a_mask_of_any_colour_is_refused_unless_it_is_under_the_chin(colour, clean):
    def with_mask(lowered):
        corners = [(85, 180), (165, 168), (245, 178), (235, 250), (170, 295), (100, 250)]
        picture = clean.copy()
        ImageDraw.Draw(picture).polygon([(x, y + lowered) for x, y in corners], colour)
        return picture

    assert refusal(with_mask(0)) == "cheeks_covered"
    assert abs(eyes_in(with_mask(90)) - EYES).max() < 9
    assert crop_face(np.asarray(with_mask(0)), Face.at(*EYES)).faces_found == 1


def test_one_least_eye_distance_holds_for_found_and_given_eyes(clean, model):
    assert model.predict(np.asarray(clean.reduce(3))).advice == ()
    assert refusal(clean.reduce(4)) == "too_small"
    with pytest.raises(toolkit.RefusedError, match="20 pixels apart, and 24 are needed"):
        model.predict(np.asarray(clean.reduce(4)), Face.at(*EYES / 4))


def test_another_detectors_eyes_are_moved_onto_the_pupils(clean, monkeypatch):
    monkeypatch.setattr(yunet, "detect", lambda *_: [Face.at(*EYES + np.array([-6 - 7j, 5 - 8j]))])
    assert abs(eyes_in(clean, Finder("yunet.onnx")) - eyes_in(clean)).max() < 1.5


@pytest.mark.parametrize("name", ["graph", "quality"])
def test_the_caches_key_follows_each_graph(name, tmp_path):
    content, copy = getattr(BUILT_IN, name).file.read_bytes(), tmp_path / "graph.onnx"
    other = replace(BUILT_IN, **{name: Graph(copy)})
    copy.write_bytes(content)
    assert other.fingerprint() == BUILT_IN.fingerprint()
    copy.write_bytes(content[:-1] + b"!")
    assert other.fingerprint() != BUILT_IN.fingerprint()
