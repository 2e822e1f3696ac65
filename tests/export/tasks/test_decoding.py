"""Boxes, points and pictures from each layout, against answers that are worked out apart."""

import numpy as np
import pytest
import torch

from tests.export import finders
from tests.export.finders import HEIGHT, WIDTH, Finder, parts, prepared
from tests.predict.conftest import Colours, candidates
from toolkit_export.base.errors import InputError
from toolkit_export.check.checking import check_bundle
from toolkit_export.networks.network import Network
from toolkit_export.networks.preparing import Description, prepare
from toolkit_export.pipeline import export_models
from toolkit_export.tasks import stored_gates
from toolkit_export.tasks.decoding import peaks, suppressed

SIDES = torch.tensor([WIDTH, HEIGHT] * 2)


def greedy(boxes, scores, classes, most_overlap):
    """The textbook's NMS. Among equal scores the first comes first."""

    def iou(a, b):
        shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
        return shared and shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)

    kept = []
    for new in np.argsort(-scores, kind="stable"):
        if all(
            classes[k] != classes[new] or iou(boxes[k], boxes[new]) <= most_overlap for k in kept
        ):
            kept.append(new)
    return kept


def assert_nms(outputs, boxes, scores, classes, least=0.25, overlap=0.5):
    slots = outputs["scores"].shape[1]
    kept = greedy(boxes, scores, classes, overlap)[:slots]
    wanted = {"boxes": boxes, "scores": scores * (scores >= least), "classes": classes}
    for name, values in wanted.items():
        np.testing.assert_allclose(outputs[name][0, : len(kept)], values[kept], atol=1e-4)
        assert not outputs[name][0, len(kept) :].any()


@pytest.mark.parametrize("overlap", [0.1, 0.5, 1])
@pytest.mark.parametrize("count", [3, 40, 400])
def test_the_boxes_are_those_of_greedy_class_wise_nms(count, overlap):
    random = np.random.default_rng(count)
    for _ in range(5):
        starts = random.uniform(-20, 300, (count, 2))
        boxes = np.hstack([starts, starts + random.uniform(-10, 340, (count, 2))])
        scores = random.integers(1, 33, count) / 32  # with many ties, as int8 gives
        classes = random.integers(0, 3, count)
        rows = torch.tensor(np.column_stack([boxes, scores, classes, 0 * scores])).float()
        outputs = suppressed(rows[None], 30, 0.75, overlap, 640)
        assert_nms(outputs, boxes, scores, classes, 0.75, overlap)


def corners(boxes):
    return torch.cat([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2], 1)


# The words that must be given, what the network returns, and each class's score, from (1, n, 96).
DETECTORS = {
    "v8": (
        "yolov8",
        lambda b, z: (torch.cat([b, z.sigmoid()], 1), [z.view(1, 3, 8, 12)]),
        torch.sigmoid,
    ),
    "v5": (
        "yolov5",
        lambda b, z: torch.cat([b, z.sigmoid()], 1).mT,
        lambda z: z[:, :1].sigmoid() * z[:, 1:].sigmoid(),
    ),
    "one class": (
        "",
        lambda b, z: torch.cat([b, z[:, :1].sigmoid()], 1),
        lambda z: z[:, :1].sigmoid(),
    ),
    "detr": (
        "detr",
        lambda b, z: {"logits": z.mT, "pred_boxes": b.mT / SIDES, "hidden": z.mT.repeat(1, 1, 3)},
        lambda z: z.softmax(1)[:, :-1],
    ),
    "ssd": (
        "background-first",
        lambda b, z: (z.softmax(1).mT, corners(b).mT / SIDES),
        lambda z: z.softmax(1) * torch.tensor([[0], [1], [1]]),
    ),
    "corners": ("", lambda b, z: (corners(b).mT, z[:, 0]), lambda z: z[:, :1].sigmoid()),
}


@pytest.mark.parametrize("name", DETECTORS)
def test_each_layout_gives_the_same_boxes(name, capfd):
    words, returned, scored = DETECTORS[name]
    model = prepared(lambda _, maps: returned(*parts(maps)), "detection", words)
    assert "(inferred)" in capfd.readouterr().err
    for picture in torch.tensor(model.cases["image"][:3, None]).float():
        with torch.no_grad():
            boxes, logits = Finder(finders.boxes_and_logits)(picture.permute(0, 3, 1, 2) / 255)
            scores, classes = scored(logits)[0].max(0)
            outputs = model.module(picture)
        assert_nms(outputs, corners(boxes)[0].T.numpy(), scores.numpy(), classes.numpy())


def detector(returned):
    return lambda _, maps: returned(*parts(maps))


@pytest.mark.parametrize(
    ("task", "finish", "words", "message"),
    [
        ("detection", detector(DETECTORS["v5"][1]), "", "(?s)yolov5.*--layout.*objectness"),
        ("detection", detector(DETECTORS["detr"][1]), "", "(?s)--layout.*softmax"),
        ("detection", detector(DETECTORS["ssd"][1]), "", "background-last"),
        (
            "detection",
            detector(lambda b, z: (b + torch.tensor([[0], [0], [99], [99]]), z)),
            "sigmoid",
            "centres: ",
        ),
        ("detection", detector(lambda b, z: (b, z[:, 0], z.argmax(1))), "", "without labels"),
        ("detection", detector(lambda b, z: (b, z - 20)), "sigmoid", "finds 0 boxes"),
        ("detection", finders.boxes_and_logits, "probabilities", "no probabilities"),
        ("detection", finders.boxes_and_logits, "sigmoid rows", "do not have a row for each"),
        ("detection", finders.boxes_and_logits, "sigmoid softmax", "both sigmoid and softmax"),
        ("detection", finders.boxes_and_logits, "sigmoid yolo", "`yolo`, which says nothing"),
        ("detection", finders.heatmaps, "", "needs boxes"),
        ("keypoints", lambda _, maps: 30 * maps, "", "sigmoid: "),
        ("keypoints", lambda _, maps: maps[:, :3, 0].mT, "pixels", "depth: "),
        ("keypoints", lambda _, maps: (maps, 2 * maps), "", "needs one tensor"),
        ("image", lambda image, _: 5 * image - 2, "", "normalised: "),
        ("image", finders.heatmaps, "", "needs an RGB picture"),
        ("tensors", finders.heatmaps, "detr", "--layout is not for --task tensors"),
    ],
)
def test_outputs_that_cannot_be_read_for_certain_are_refused(task, finish, words, message):
    with pytest.raises(InputError, match=message):
        prepared(finish, task, words)


LEAST = np.array([[0, 0], [13, 0], [26, 0]])
SQUARES = np.random.default_rng(0).integers(LEAST, LEAST + np.array([6, 25]), (16, 3, 2))


def squares(*_):
    """Photos with a red, a green and a blue square of 8 pixels, whose left and top are known."""
    photos = np.zeros((16, HEIGHT, WIDTH, 3), np.uint8)
    for photo, places in zip(photos, SQUARES, strict=True):
        for channel, (left, top) in enumerate(places):
            photo[top : top + 8, left : left + 8, channel] = 255
    return photos


def in_form(maps, words):
    """The squares' boxes in the form that these words name."""
    boxes, scores = candidates(maps)
    middles, sizes = boxes[..., :2], boxes[..., 2:]
    if "corner" in words:
        starts = middles - sizes / 2
        boxes = torch.cat([starts, starts + sizes if "corners" in words else sizes], 2)
    boxes = boxes / SIDES if "0-1" in words else boxes
    return boxes[..., [1, 0, 3, 2]] if "y-first" in words else boxes, scores


def of_squares(task, form, words):
    def points(maps):
        return in_form(maps, form)[0][:, :3, :2]

    finish = points if task == "keypoints" else lambda maps: in_form(maps, form)
    description = Description(task=task, size=(HEIGHT, WIDTH), layout=(*words.split(),))
    return prepare(Network(Colours(finish, [0, 1, 2]), "squares"), description, squares)


FORMS = [
    ("detection", "corners y-first"),
    ("detection", "centres y-first 0-1"),
    ("detection", "corner-size"),
    ("detection", "corner-size y-first 0-1"),
    ("keypoints", "y-first"),
    ("keypoints", "y-first 0-1"),
]


@pytest.mark.parametrize(("task", "form"), [*FORMS, ("detection", "centres"), ("keypoints", "")])
def test_y_first_and_a_corner_with_a_size_are_read_when_told(task, form, capfd):
    model = of_squares(task, form, form)
    assert "Warning" not in capfd.readouterr().err
    with torch.no_grad():
        found = model.module(torch.tensor(squares()).float())
    if task == "keypoints":
        np.testing.assert_allclose(found["points"], SQUARES + 4, atol=0.01)
    else:
        assert found["classes"][:, :3].tolist() == [[0, 1, 2]] * 16
        np.testing.assert_allclose(
            found["boxes"][:, :3], np.dstack([SQUARES, SQUARES + 8]), atol=0.01
        )


@pytest.mark.parametrize(("task", "form"), FORMS)
def test_they_are_refused_when_not_told(task, form):
    word = "y-first" if "y-first" in form else "corner-size"
    with pytest.raises(InputError, match=f"Add {word} to --layout"):
        of_squares(task, form, "")


@pytest.mark.parametrize(
    ("form", "told", "better"),
    [
        ("corners", "corners y-first", "x-first"),
        ("corners y-first", "corners x-first", "y-first"),
        ("centres", "corner-size", "centres"),
        ("corner-size", "centres", "corner-size"),
        ("corner-size", "corners", "centres or corner-size"),
    ],
)
def test_a_told_layout_that_the_answers_contradict_is_warned_of(form, told, better, capfd):
    of_squares("detection", form, told)
    assert f"fits --layout {better} and not" in capfd.readouterr().err


def test_a_peak_is_found_between_cells_and_at_the_edge():
    points = np.random.default_rng(0).uniform(8, [88, 56], (20, 2))
    points[:2] = [2, 62], [94, 2]
    x, y = 4 * np.arange(24) + 2, 4 * np.arange(16)[:, None] + 2
    maps = np.array([np.exp(-((x - a) ** 2 + (y - b) ** 2) / 128) for a, b in points])
    highest, found = peaks(torch.tensor(maps).float()[None], (4, 4), 0.5)
    np.testing.assert_allclose(found[0], points, atol=0.06)
    np.testing.assert_allclose(highest.ravel(), maps.max((1, 2)), 1e-6)
    assert peaks(torch.zeros(1, 1, 3, 5), (4, 4), 0.5)[1].tolist() == [[[2, 2]]]


def first_answer(model):
    with torch.no_grad():
        return model.module(torch.tensor(model.cases["image"][:1]).float())


@pytest.mark.parametrize(
    ("words", "returned", "confidence"),
    [
        ("", lambda p: p * SIDES[:2], 1),
        ("pairs", lambda p: (p.flatten(1), 0 * p[..., 0] + 0.3), 0.3),
        ("signed confidence sigmoid", lambda p: torch.cat([2 * p - 1, 0 * p[..., :1]], 2), 0.5),
        ("depth", lambda p: torch.cat([p, p[..., :1]], 2), 1),
    ],
)
def test_coordinates_become_pixels(words, returned, confidence):
    model = prepared(lambda *both: returned(finders.coordinates(*both)), "keypoints", words)
    picture = torch.tensor(model.cases["image"][:1]).permute(0, 3, 1, 2) / 255
    outputs, shares = first_answer(model), Finder(finders.coordinates)(picture).detach()
    np.testing.assert_allclose(outputs["points"], shares * SIDES[:2], atol=1e-4)
    np.testing.assert_allclose(outputs["confidences"], np.full((1, 6), confidence), 1e-6)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 3, 1)])
@pytest.mark.parametrize(("words", "place"), [("", [22, 10]), ("cell-corners", [20, 8])])
def test_a_cell_is_placed_in_the_picture(order, words, place):
    spike = torch.zeros(8, 12)
    spike[2, 5] = 1
    model = prepared(lambda _, maps: (spike + maps / 999).permute(order), "keypoints", words)
    np.testing.assert_allclose(first_answer(model)["points"][0], [place] * 7, atol=0.01)


@pytest.mark.parametrize(
    ("words", "finish", "more"),
    [
        ("", lambda x: x, {}),
        ("", lambda x: 2 * x.permute(0, 2, 3, 1) - 1, {}),
        ("", lambda x: 255 * x, {}),
        ("normalised", lambda x: x, {"mean": (0.5, 0.4, 0.3), "std": (0.2, 0.25, 0.3)}),
    ],
)
def test_a_picture_in_any_usual_range_becomes_srgb(words, finish, more):
    model = prepared(lambda image, _: finish(image), "image", words, **more)
    np.testing.assert_allclose(first_answer(model)["picture"], model.cases["image"][:1], atol=1e-3)


def test_each_task_passes_in_every_format(tmp_path):
    bundle = export_models(finders.one_of_each(), tmp_path / "bundle")
    gates = {name: stored_gates(model.contract) for name, model in bundle.models.items()}
    assert check_bundle(bundle, gates).status == "passed"
    for model in bundle.models.values():
        assert [file.precision for file in model.record.files.values()] == ["int8"] * 3
