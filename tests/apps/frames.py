"""Whole photos and camera frames on their way into a platform's program, and its answers back."""

import json
from dataclasses import replace

import numpy as np

from tests.apps.photos import HEAD_EYES, answer, clip, frame, sheet_photos, whole_photos
from toolkit import Face, Refusal

# For each of EXIF's orientations, Android's clockwise turn and whether it mirrors after that.
TURNS = "0 false", "0 true", "180 false", "180 true", "90 true", "90 false", "270 true", "270 false"


def frames(encodings):
    """Every photo upright; a head in every encoding and orientation; the rest as cameras give."""
    names = [*whole_photos(), *sheet_photos()]
    found = [frame(name) for name in names]
    found += [frame("paper", one, 5 + at % 4) for at, one in enumerate(("rgb", *encodings))]
    found += [frame("head", one, turn) for one in ("rgb", *encodings) for turn in range(1, 9)]
    for index, name in enumerate(names):
        found.append(frame(name, encodings[index % len(encodings)], 2 + index % 7))
    for index, name in enumerate(clip()):
        found.append(frame(name, ("rgb", encodings[-1])[index % 2], 6))
    # Given eyes. Of two frames in a row, Android holds one in a hardware bitmap.
    found += 2 * [replace(frame("head"), eyes=HEAD_EYES)]
    outside = replace(frame("reference_outside"), eyes=HEAD_EYES)
    return [*found, outside, replace(outside, name="too_small", eyes=((3, 4), (6, 4)))]


def write_frames(folder, frames):
    lines = []
    for index, one in enumerate(frames):
        (folder / f"frame-{index}.bin").write_bytes(one.data)
        width, height = one.size
        turn = TURNS[one.orientation - 1]
        follows = str(one.name in clip()).lower()
        known = (*one.reference.rectangle, *one.reference.lab) if one.reference else ()
        parts = (
            (one.encoding, width, height, one.orientation, turn, follows),
            known,
            np.ravel(one.eyes),
        )
        lines.append("|".join(" ".join(map(str, part)) for part in parts) + "\n")
    (folder / "frames.txt").write_text("".join(lines))


def read_answers(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def assert_pythons_answers(answers, frames, model):
    """The apps' resampler has fewer binary places, and rounds a rare pixel the other way.

    int8 turns that into a small step. So all answers must be close, and most must have identical
    eyes. Those that do may differ by one such step and no more.
    """
    model, identical, kinds = replace(model), [], set()  # a copy has followed nobody
    for theirs, one in zip(answers, frames, strict=True):
        face = Face(*one.eyes) if one.eyes else None
        ours = answer(model, one.upright, face, one.reference, follows=one.name in clip())
        case = one.name, one.encoding, one.orientation
        assert theirs.keys() == ours.keys(), (case, theirs, ours)
        for key in ours.keys() - {"eyes", "lab", "ranking"}:
            assert theirs[key] == ours[key], case
        kinds.update(ours.get("advice", [ours.get("reason")]))
        if one.name in ("two-faces", "company"):
            assert theirs["faces_found"] == 2, case
        if one.eyes and one.name in set(Refusal):
            assert theirs == {"reason": one.name}
        if "lab" in ours:
            shift = np.abs(np.subtract(theirs["eyes"], ours["eyes"])).max()
            delta_e = np.linalg.norm(np.subtract(theirs["lab"], ours["lab"]))
            assert shift < 1 and delta_e < 0.5, (case, shift, delta_e)
            assert theirs["ranking"][0] in ours["ranking"][:2], case
            if not one.eyes:
                identical.append(shift < 1e-4)
            if one.eyes or identical[-1]:
                assert delta_e < 0.05, (case, delta_e)
                assert delta_e > 1e-4 or theirs["ranking"] == ours["ranking"], case
    assert np.mean(identical) >= 0.7, np.mean(identical)
    assert kinds >= {"too_dark", "clipped", *Refusal} - {Refusal.EYE_OUTSIDE}
