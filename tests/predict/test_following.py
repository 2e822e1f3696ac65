from dataclasses import replace

import numpy as np
import pytest

import toolkit
from tests.apps.photos import answer, clip
from toolkit.assets import STARTER
from toolkit.photos.finder import BUILT_IN


@pytest.fixture(scope="module")
def starter():
    return toolkit.load(shades=STARTER.with_name("shades.csv"))


def test_a_second_face_and_a_new_person_are_noticed(starter):
    model = replace(starter)
    for name, (pixels, known, right) in clip().items():
        said = answer(model, pixels, reference=known, follows=True)
        assert (said.get("reason") or (said["person"], said["faces_found"])) == right, name
        if "lab" in said and said["faces_found"] == 1:
            # A search's own colours for this face vary by ΔE 2, with where its eyes settle.
            face = toolkit.Face(*map(tuple, said["eyes"]))
            searched = toolkit.Face(*map(tuple, answer(model, pixels)["eyes"]))
            assert face.moved_from(searched) < 0.05, name
            there = answer(model, pixels, face, known)
            assert np.linalg.norm(np.subtract(said["lab"], there["lab"])) < 0.25, name


def test_three_frames_in_four_take_only_the_two_close_ups(starter):
    views, counts = [], []
    finder = replace(BUILT_IN, graph=lambda view: views.append(view) or BUILT_IN.graph(view))
    model = replace(starter, finder=finder)
    for _ in range(9):
        model.follow(clip()["arrives"][0])
        counts.append(len(views))
        views.clear()
    assert counts[0] > 2 and counts == 2 * [counts[0], 2, 2, 2] + counts[:1]


def test_a_session_forgets_the_person_who_left(starter):
    model, session = replace(starter), toolkit.Session(starter)
    for _ in range(4):
        first = session.add(model.follow(clip()["elsewhere"][0]))
    seen = model.follow(clip()["next"][0])
    then = session.add(seen)
    assert (first.frames, then.frames, then.left_out, then.settled) == (4, 1, (), False)
    np.testing.assert_allclose(then.lab, seen.lab)
