"""`predict` for networks other than the skin model."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import toolkit
from toolkit_export.settings import TASKS


@pytest.fixture(scope="module")
def photo():
    """Red, with a green and a blue square. Its middle is the columns from 96 to 384."""
    pixels = np.full((288, 480, 3), (255, 0, 0), np.uint8)
    pixels[45:90, 150:195], pixels[180:225, 285:330] = (0, 255, 0), (0, 0, 255)
    return pixels


@pytest.fixture(scope="module")
def answer(every_task, photo):
    return lambda name: toolkit.load(every_task, name=name).predict(photo)


def test_labels_come_with_probabilities(answer):
    square = 45**2 / 288**2
    likelihoods = np.exp(8 * np.array([1 - 2 * square, square, square]))
    best = answer("Classification").top[0]
    assert best == {
        "class": 0,
        "label": "red",
        "score": pytest.approx(max(likelihoods / sum(likelihoods))),
    }
    assert answer("Embedding").embedding == pytest.approx(np.log(likelihoods), abs=1e-4)
    assert answer("Tensors").to_json()["outputs"]["means"]["shape"] == [3, 32]


def test_a_mask_lies_over_the_photo(answer, photo):
    mask = answer("Segmentation").mask
    assert (mask[:, 96:384] == photo.argmax(2)[:, 96:384]).all()
    assert (mask[:, :96] == -1).all() and (mask[:, 384:] == -1).all()
    drawn = np.asarray(answer("Segmentation").draw().image).reshape(-1, 3)
    commonest = np.sort(np.unique(drawn, axis=0, return_counts=True)[1])[-2:]
    assert commonest / len(drawn) == pytest.approx([0.4, 0.55], abs=0.05)  # unseen, and red


def test_boxes_and_points_are_in_the_photos_pixels(answer):
    found = answer("Detection")
    boxes = dict(zip(found.classes.tolist(), found.boxes, strict=True))
    assert boxes[1] == pytest.approx([150, 45, 195, 90], abs=5)  # a third of the model's pixel
    assert boxes[2] == pytest.approx([285, 180, 330, 225], abs=5)
    assert (boxes[0][1], boxes[0][3]) == (0, 288)
    centres = np.array([[172.5, 67.5], [307.5, 202.5]])
    assert answer("Keypoints").points[1:] == pytest.approx(centres, abs=2)


def test_a_box_changes_unless_it_was_a_tie(answer):
    old = answer("Detection")

    def causes(rules=old.gates, **edits):
        outputs = old.outputs | {name: edit(old.outputs[name]) for name, edit in edits.items()}
        return replace(old, outputs=outputs, gates=rules).change_from(old).causes

    def without_the_first(scores):
        return scores * (np.arange(len(scores)) > 0)

    gone = ("a box gone or moved",)
    assert causes(boxes=lambda boxes: boxes + 0.1) == ()
    assert causes(scores=without_the_first) == ()  # its candidate scores as it did
    assert causes(scores=without_the_first, candidates=np.zeros_like) == gone
    assert causes(old.gates.model_copy(update={"min_score": 0.9}), scores=without_the_first) == gone
    assert len(causes(boxes=lambda boxes: boxes + 2, candidates=np.zeros_like)) == 2


def test_a_picture_says_which_part_of_the_photo_it_spans(answer, photo):
    assert answer("Image").region.tolist() == [96, 0, 384, 288]
    assert (answer("Image").picture == photo[4::9, 100:384:9]).all()


@pytest.mark.parametrize("task", TASKS)
def test_every_task_is_printed_and_drawn(task, every_task, scenes, cli, tmp_path):
    photos = sorted(scenes.iterdir())[:2]
    command = "predict", *photos, "--model", every_task, "--name", task.title()
    text = cli(*command, "--picture", tmp_path / "both.png")
    assert text.code == 0 and text.out.count("\n  ") >= 2, text
    assert Image.open(tmp_path / "both.png").width > 2 * 560
    first, second = map(json.loads, cli(*command, "--json").out.splitlines())
    assert [first.pop("image"), second.pop("image")] == [*map(str, photos)] and first != second


def test_a_model_file_names_its_model(every_task):
    assert toolkit.load(every_task / "app/models/Embedding.onnx").task == "embedding"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Choose one with --name"),
        ("--name Other", "and no Other"),
        ("--name Tensors --one-person", "--one-person is for skin models"),
        ("--name Tensors --reference 0,0,9,9", "--reference is for skin models"),
        ("--name Tensors --shades a.csv", "--shades is for skin models"),
        ("--name Tensors --face-model a.onnx", "--face-model is for skin models"),
        ("--name Tensors --allow-web-colours", "--allow-web-colours is for skin models"),
        ("--name Tensors --target tflite", "has no tflite file"),
    ],
)
def test_what_does_not_suit_the_model_is_refused(options, message, every_task, scenes, cli):
    outcome = cli("predict", scenes / "00.png", "--model", every_task, *options.split())
    assert (outcome.code, outcome.out) == (2, "") and message in outcome.err
