import colour
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

from toolkit.data.faces import load_faces
from toolkit.data.manifest import EYES, read_manifest
from toolkit.evaluation.following import measure_following
from toolkit.evaluation.skin_mask import lighten, skin_mask

SKINS = [(235, 195, 175), (190, 140, 110), (95, 62, 48)]
# Row and column.
SKIN = {"cheek": (74, 46), "forehead": (36, 64), "ear": (64, 25), "neck": (123, 64)}
OTHER = {"eye": (54, 46), "teeth": (94, 64), "hair": (12, 64), "wall": (70, 8), "wood": (8, 8)}


def face(skin):
    picture = Image.new("RGB", (128, 128), (120, 150, 200))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, 16, 16), skin)
    draw.ellipse((26, 2, 102, 60), (25, 22, 24))
    draw.rectangle((42, 100, 86, 128), skin)
    for box in (28, 24, 100, 116), (21, 52, 34, 76), (94, 52, 107, 76):
        draw.ellipse(box, skin)
    for box in (39, 51, 53, 57), (75, 51, 89, 57), (52, 90, 76, 98):
        draw.ellipse(box, (235, 232, 225))
    draw.ellipse((52, 99, 76, 103), (170, 50, 80))
    return np.array(picture)


def lab_at(crops, place):
    return colour.XYZ_to_Lab(colour.sRGB_to_XYZ(crops[..., *place, :] / 255))


@pytest.fixture(scope="module")
def faces(tmp_path_factory, write_manifest):
    folder = tmp_path_factory.mktemp("drawn")
    images = [folder / f"{number}.png" for number in range(3)]
    for image, skin in zip(images, SKINS, strict=True):
        Image.fromarray(face(skin)).save(image)
    table = pd.DataFrame({"image": np.repeat(images, 5), "person": [*"abcdefghijklmno"]})
    table["group"], table[list(EYES)] = np.repeat([*"xyz"], 5), (46.08, 53.76, 81.92, 53.76)
    return load_faces(read_manifest(write_manifest(table), labelled=None))


@pytest.mark.parametrize("skin", SKINS)
def test_only_the_skins_lightness_changes(skin):
    crop = face(skin)
    darker = lighten(crop, -15 * skin_mask(crop))
    for name, place in SKIN.items():
        change = lab_at(darker, place) - lab_at(crop, place)
        assert change == pytest.approx([-15, 0, 0], abs=0.7), name
    for name, place in OTHER.items():
        assert (darker[place] == crop[place]).all(), name


@pytest.mark.parametrize(
    ("place", "gain", "share"),
    [(SKIN["cheek"], 1, 1), (SKIN["cheek"], 0.4, 0.4), (OTHER["eye"], 1, 0)],
)
def test_a_model_follows_as_far_as_it_reads_the_skin(faces, place, gain, share):
    found = measure_following(lambda crops: gain * lab_at(crops, place), faces)
    assert found.overall.value == pytest.approx(share, abs=0.02)


def test_a_group_whose_skin_is_ignored_shows(faces):
    found = measure_following(lambda crops: lab_at(crops, SKIN["cheek"]).clip(min=42), faces)
    shares = {group: share.value for group, share in found.groups.items()}
    assert shares == pytest.approx({"x": 1, "y": 1, "z": 0}, abs=0.02)
