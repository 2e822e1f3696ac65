"""Networks that find a red, a green and a blue square, and photos with those at known places.

Each language's program answers with a line of JSON for each frame: by model, its `region`, its
`labels` and its `numbers`.
"""

from functools import cache

import numpy as np
import pytest
import torch

import toolkit
from tests.apps.photos import frame_of
from tests.predict.conftest import FINISHES, LABELS, LAYOUTS, Colours
from toolkit_export.bindings.generate import write_app
from toolkit_export.bundle.folder import open_bundle
from toolkit_export.networks.network import Network
from toolkit_export.networks.pictures import generated_pictures
from toolkit_export.networks.preparing import Description, prepare
from toolkit_export.pipeline import Options, export_models

MODELS = {
    "Boxes": {"task": "detection", "fit": "whole", "min_score": 0.5},
    "NearBoxes": {"task": "detection", "fit": "middle", "min_score": 0.5},
    "Points": {"task": "keypoints", "fit": "whole"},
    "NearPoints": {"task": "keypoints", "fit": "middle", "labels": []},
    "Kind": {"task": "classification", "fit": "whole", "size": (5, 7)},  # the densest sampling
    "Parts": {"task": "segmentation", "fit": "middle"},
    "Copy": {"task": "image", "fit": "whole"},
}
SIZES = {"wide": (901, 300), "tall": (300, 700), "tiny": (24, 20), "large": (3000, 2000)}
SIZES |= {"one-pixel": (1, 1), "sliver": (2, 600), "cut": (200, 150)}  # no places are known
LEVELS = 255, 235, 215
GRID = 12  # a mask is asked at this many columns and rows, which miss its classes' edges

_FINISHES = FINISHES | {"segmentation": lambda maps: maps + torch.tensor([[[0]], [[0.5]], [[0]]])}


def bundle_in(folder, targets):
    def model(name, task, labels=LABELS, size=(32, 48), **told):
        network = Network(Colours(_FINISHES[task], [0, 1, 2]), name, labels=labels, crop=0.8)
        description = Description(task=task, size=size, layout=LAYOUTS.get(task), **told)
        return prepare(network, description, lambda *_: generated_pictures(16, *size, seed=0))

    if not folder.exists():
        options = Options(targets=targets, precision="float32", finish=write_app)
        models = [model(name, **its) for name, its in MODELS.items()]
        export_models([*models, model("Look", "embedding")], folder, options)  # only compiled
    return open_bundle(folder)


def squares(name):
    """Left, top, right, bottom of each colour, within what either fit shows."""
    size = np.array(SIZES[name])
    corners = np.int64(size / 2 + min(size) * np.array([(-0.35, -0.2), (-0.1, 0), (0.15, -0.15)]))
    return np.hstack([corners, corners + max(min(size) // 5, 1)])


@cache
def photo(name):
    greys = np.random.default_rng(0).integers(40, 120, (*SIZES[name][::-1], 1), np.uint8)
    pixels = greys.repeat(3, axis=2)
    for colour, (left, top, right, bottom) in zip(np.diag(LEVELS), squares(name), strict=True):
        pixels[top:bottom, left:right] = colour
    return pixels[:, 62:].copy() if name == "cut" else pixels  # half of red, at the edge


def frames(encodings=("rgb",), orientations=(1,)):
    found = [frame_of(name, photo(name)) for name in SIZES]
    others = [
        (one, turn) for one in encodings for turn in orientations if (one, turn) != ("rgb", 1)
    ]
    return found + [frame_of("tall", photo("tall"), *other) for other in others]


def pythons(answer):
    if hasattr(answer, "boxes"):
        rows = np.column_stack([answer.classes, answer.scores, answer.boxes])
        return [*map(answer.label, answer.classes)], rows
    if hasattr(answer, "points"):
        rows = np.column_stack([answer.confidences, answer.points])
        return [answer.label(index, "point") for index in range(3)], rows
    if hasattr(answer, "top"):
        scores = [(each["class"], each["score"]) for each in answer.top]
        return [each["label"] for each in answer.top], np.append(scores, answer.probabilities)
    if hasattr(answer, "picture"):
        return [], answer.picture
    return [], answer.mask[np.ix_(*(np.arange(GRID) * n // GRID for n in answer.photo.shape[:2]))]


def assert_right_predictions(answers, frames, bundle):
    """They are Python's, and the boxes and points lie where the squares were drawn."""
    seen = set()
    for name in MODELS:
        model = toolkit.load(bundle.folder, name=name)
        for theirs, one in zip((each[name] for each in answers), frames, strict=True):
            ours, case = model.predict(one.upright), (name, one.name, one.encoding, one.orientation)
            (labels, numbers), step = pythons(ours), ours.fitted.step
            assert theirs["region"] == pytest.approx(ours.region, abs=1e-3), case
            assert theirs["labels"] == labels, case
            given = np.reshape(theirs["numbers"], numbers.shape)
            apart = np.abs(given - numbers)
            if name == "Copy":  # the fitted picture itself: only halves may round the other way
                assert apart.max() <= 1 and np.mean(apart > 0) < 0.01, case
            elif name in ("Kind", "Parts"):
                assert apart.max() < 1e-3, case
                seen.update(given.flat if name == "Parts" else ())
            elif one.name not in ("one-pixel", "sliver"):
                places = np.s_[:, -4:] if "Boxes" in name else np.s_[:, -2:]
                assert apart[places].max() < 0.01 * step, case
                apart[places] = 0
                assert apart.max() < 5e-3, case
                if one.name != "cut":
                    off = np.abs(given[places] - _drawn(name, one.name)).max()
                    assert off < 0.1 * step + (one.encoding != "rgb"), (case, off, step)
                elif name == "Boxes":
                    assert given[0, 2] == 0 > ours.fitted.in_photo(ours.outputs["boxes"][0, :2])[0]
    assert seen == {-1, 0, 1, 2}


def _drawn(model, name):
    """The network takes a fainter square for a smaller one."""
    starts, ends = np.hsplit(squares(name), 2)
    centres, half = (starts + ends) / 2, (ends - starts) / 2 * np.sqrt([LEVELS]).T / 255**0.5
    return np.hstack([centres - half, centres + half]) if "Boxes" in model else centres
