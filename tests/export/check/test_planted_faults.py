"""A gate is proved by what it rejects: faults planted in PyTorch's own answers, for every task."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from tests.export import finders
from toolkit_export.bundle.verdict import FileLabel
from toolkit_export.check.gates import Cases, Judge
from toolkit_export.check.reports.layout import parity_tables
from toolkit_export.contract import PRECISIONS
from toolkit_export.networks.loading import load_network
from toolkit_export.networks.pictures import generated_pictures
from toolkit_export.networks.preparing import Description, prepare
from toolkit_export.run.results import Run
from toolkit_export.tasks.boxes import Found, matches
from toolkit_export.tasks.decoding import peaks, suppressed
from toolkit_export.tasks.keypoints import Heatmaps
from toolkit_export.tasks.segmentation import MASK
from toolkit_export.tasks.tensors import Tensors

SIDE = 32
CENTRES = 40.0 * (torch.stack(torch.meshgrid(*[torch.arange(8)] * 2, indexing="xy")) + 0.5)


class Network(nn.Module):
    """`finish` gets the picture and 300 random features of it, in 8 x 8 cells."""

    def __init__(self, finish):
        super().__init__()
        torch.manual_seed(0)
        self.body = nn.Sequential(nn.Conv2d(3, 32, 4, 4), nn.Tanh(), nn.Conv2d(32, 300, 1))
        self.finish = finish

    def forward(self, image):
        return self.finish(image, 8 * self.body(image - 0.5))


def detections(_, maps):
    """Boxes in pixels, and then scores, in one tensor."""
    parts = CENTRES + 20 * maps[:, :2], 320 * maps[:, 2:4].sigmoid(), (maps[:, 4:7] - 3).sigmoid()
    return torch.cat(parts, 1).flatten(2)


def regions(image, maps):
    """Twelve large classes, and a last one that wins in four pixels."""
    small = torch.full((1, 1, SIDE, SIDE), -9.0)
    small[..., :2, :2] = 20
    scores = [F.interpolate(maps[:, :12], SIDE, mode="bilinear"), small + image[:, :1]]
    return F.interpolate(torch.cat(scores, 1), size=(3 * SIDE, 3 * SIDE))[..., 4:, 4:]


NETWORKS = {
    "logits": ("classification", lambda _, maps: 2 * maps.mean((2, 3))),
    "probabilities": ("classification", lambda _, maps: maps[:, :40].mean((2, 3)).softmax(1)),
    "cosines": ("classification", lambda _, maps: F.normalize(maps.mean((2, 3))) / 20),
    "embedding": ("embedding", lambda _, maps: maps.mean((2, 3))),
    "regions": ("segmentation", regions),
    "detections": ("tensors", detections),
    "detections by row": ("tensors", lambda *both: detections(*both).transpose(1, 2)),
    "points": ("tensors", lambda _, maps: 160 + 30 * maps[:, :136].mean((2, 3)).view(1, 68, 2)),
    "filter": ("tensors", lambda x, _: x + 0.2 * (F.avg_pool2d(x, 3, 1, 1, False, False) - x)),
    "labels": ("tensors", lambda *both: F.interpolate(regions(*both), scale_factor=2).argmax(1)),
}
CHANNELS = {"detections": np.s_[:, 5], "detections by row": np.s_[..., 5], "filter": np.s_[:, 1]}
CHANNELS |= {"points": np.s_[:, 5]}


@dataclass(frozen=True)
class Answers:
    judge: Judge

    def copy(self):
        return {name: values.copy() for name, values in self.judge.cases.expected.items()}

    def main(self):
        return self.copy()[self.judge.gates.output]

    def verdict(self, values, level, mask=None):
        outputs = values if isinstance(values, dict) else {self.judge.gates.output: values}
        if MASK in self.judge.cases.expected:
            outputs[MASK] = np.int32(values.argmax(1) if mask is None else mask)
        setting = {"lane": "host", "device": "d", "runtime": "r", "accelerator": "cpu"}
        setting |= {"arithmetic": "float32", "execution": "native", "model_sha256": "0" * 64}
        run = Run.model_construct(**setting, outputs=outputs)
        return self.judge.verdict(run, FileLabel(target="onnx", precision=level))

    def statuses(self, values, mask=None):
        return {self.verdict(values, level, mask).status for level in PRECISIONS}


def answers_of(task, finish):
    def photos(height, width, *_):
        return generated_pictures(16, height, width, 5)

    network = load_network(Network(finish), task)
    return answers_by(prepare(network, Description(task=task, size=(SIDE, SIDE)), photos))


def answers_by(model):
    with torch.no_grad():
        outputs = model.module(torch.tensor(model.cases["image"]).float())
    expected = {t.name: outputs[t.name].numpy().astype(t.dtype) for t in model.contract.outputs}
    return Answers(Judge(model.contract, Cases(model.cases, expected, "cases"), model.gates))


@cache
def answers(name):
    return answers_of(*NETWORKS[name])


def two_levels(values):
    """The kindest such rounding: each half becomes its mean."""
    high = values > values.mean()
    return np.where(high, values[high].mean(), values[~high].mean())


@pytest.mark.parametrize("name", NETWORKS)
def test_the_answers_pass_as_they_are_and_as_each_precision_rounds_them(name):
    values = answers(name).main()
    assert answers(name).statuses(values) == {"passed"}
    if name != "labels":
        assert answers(name).verdict(np.float16(values), "float16").status == "passed"
        noise = np.random.default_rng(0).uniform(-0.01, 0.01, values.shape) * values.std(0)
        assert answers(name).verdict(values + noise, "int8").status == "passed"


@pytest.mark.parametrize(
    "fault",
    [np.zeros_like, np.negative, lambda values: values.min() + values.max() - values, two_levels],
    ids=["zeroed", "negated", "inverted", "two levels"],
)
@pytest.mark.parametrize("name", [name for name in NETWORKS if name != "labels"])
def test_one_wrong_channel_fails(name, fault):
    values, channel = answers(name).main(), CHANNELS.get(name, np.s_[:, 5])
    values[channel] = fault(values[channel])
    assert answers(name).statuses(values) == {"failed"}


@pytest.mark.parametrize("name", NETWORKS)
def test_one_answer_for_all_cases_fails(name):
    values = answers(name).main()
    values[:] = np.median(values, axis=0)
    assert answers(name).statuses(values) == {"failed"}


def test_the_input_returned_fails():
    pictures = answers("filter").judge.cases.inputs["image"]
    assert answers("filter").statuses(pictures.transpose(0, 3, 1, 2) / 255) == {"failed"}


def test_an_output_that_is_meant_to_be_the_input_passes():
    copies = answers_of("tensors", lambda image, _: image + 0)
    assert copies.verdict(np.float16(copies.main()), "float16").status == "passed"


@pytest.mark.parametrize("name", ["logits", "probabilities", "cosines", "regions"])
def test_the_top_two_classes_swapped_fail(name):
    values = answers(name).main()
    top = values.argsort(axis=1)[:, -2:]
    np.put_along_axis(values, top, np.take_along_axis(values, top[:, ::-1], axis=1), axis=1)
    assert answers(name).statuses(values) == {"failed"}


def test_close_scores_that_agree_on_three_cases_in_four_fail():
    values = answers("cosines").main()
    for case in values[::4]:
        top = case.argsort()[-2:]
        case[top] = case[top[::-1]]
    assert answers("cosines").statuses(values) == {"failed"}


def test_a_top_1_gate_with_only_ties_has_not_run():
    twins = answers_of("classification", lambda _, maps: maps.mean((2, 3)).repeat(1, 2))
    verdict = twins.verdict(twins.main(), "int8")
    assert verdict.status == "not run" and "equal in 32 of 32 cases" in verdict.why_not_run
    assert twins.statuses(-twins.main()) == {"failed"}


def test_a_small_class_erased_fails():
    scores = answers("regions").main()
    assert np.sum(scores[0].argmax(0) == 12) == 4
    without = scores[:, :12].argmax(1)
    assert answers("regions").statuses(scores, without) == {"failed"}
    scores[:, 12] = np.minimum(scores[:, 12], scores[:, :12].max(1) - 0.01)
    assert answers("regions").statuses(scores) == {"failed"}
    labels = answers("labels").main()
    assert answers("labels").statuses(np.where(labels == 12, 0, labels)) == {"failed"}


@pytest.mark.parametrize(
    ("name", "moved"),
    [("detections", np.s_[:, :2]), ("detections by row", np.s_[..., 0]), ("points", np.s_[:, 7])],
)
def test_boxes_or_points_moved_by_a_fortieth_of_the_picture_fail(name, moved):
    values = answers(name).main()
    values[moved] += 8
    assert answers(name).statuses(values) == {"failed"}


def test_one_score_that_is_off_by_over_a_twentieth_fails_and_the_row_shows_it():
    values = answers("detections").main()
    values[9, 6, 20] += 0.051
    verdicts = [
        answers("detections").verdict(v, "int8") for v in (values, answers("detections").main())
    ]
    assert verdicts[0].failures[0].endswith("worst case 9")
    ((header, failed, passed),) = parity_tables(verdicts)
    assert (header[-2], passed[-2]) == ("Failed on", "")
    assert "(at [6, :])" in failed[-2] and failed[-2].endswith(" / 0.05")


def test_half_precisions_noise_passes_in_channels_that_are_seldom_active():
    random = np.random.default_rng(0)
    before = random.normal(size=(32, 64, 4, 4)) - np.linspace(-2, 4, 64)[:, None, None]
    expected, actual = (
        np.maximum(before + random.normal(0, s, before.shape), 0) for s in (0, 0.005)
    )
    findings = Tensors(task="tensors", output="y")({"y": actual}, {"y": expected}, "float16")
    assert all(finding.passed for finding in findings)


SLOTS = 12
one_of_each = cache(finders.one_of_each)


@cache
def found(name):
    """The tasks that decode. With `Faint`, no generated picture holds a detection."""
    if name != "Faint":
        return answers_by(next(m for m in one_of_each(SLOTS) if m.contract.name == name))
    model = finders.prepared(finders.boxes_and_logits, "detection", "sigmoid", max_boxes=SLOTS)
    model.module.network.finish = lambda _, maps: (
        finders.parts(maps)[0],
        12 * maps[:, 4:].flatten(2) - 9,
    )
    return answers_by(model)


def decoded(outputs):
    """All outputs, as a file would make them of these candidates or heatmaps."""
    if "heatmaps" in outputs:
        cases = [peaks(case[None], (4, 4), 0.5) for case in torch.tensor(outputs["heatmaps"])]
        highest, points = map(torch.cat, zip(*cases, strict=True))
        return outputs | {
            "points": points.numpy(),
            "confidences": highest.sigmoid()[..., 0].numpy(),
        }
    if "candidates" in outputs:
        cases = [
            suppressed(c[None], SLOTS, 0.25, 0.5, 48) for c in torch.tensor(outputs["candidates"])
        ]
        return {
            k: np.concatenate([c[k] for c in cases]).astype(v.dtype) for k, v in outputs.items()
        }
    return outputs


FAULTS = {
    "zeroed": np.zeros_like,
    "inverted": lambda values: values.min() + values.max() - values,
    "two levels": two_levels,
    "one answer": lambda values: np.median(values, axis=0),
}
RAW = {"Boxes": "candidates", "Peaks": "heatmaps", "Points": "points", "Tint": "picture"}


@pytest.mark.parametrize("name", [*RAW, "Faint"])
def test_decoded_answers_pass_as_they_are_and_with_a_little_noise(name):
    outputs = found(name).copy()
    assert found(name).statuses(outputs) == {"passed"}
    values = outputs[RAW.get(name, "candidates")]
    noise = np.random.default_rng(0).uniform(-0.02, 0.02, values.shape) * values.std(0)
    if "candidates" in outputs:
        noise[..., 5] = 0
    values += noise
    assert found(name).verdict(decoded(outputs), "int8").status == "passed"


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    ("name", "output", "part"),
    [
        *((name, "boxes", np.s_[..., 2]) for name in ("Boxes", "Faint")),
        ("Boxes", "scores", np.s_[:]),
        *(("Boxes", "candidates", np.s_[..., column]) for column in (1, 4)),
        ("Faint", "candidates", np.s_[..., :4]),
        ("Peaks", "heatmaps", np.s_[:, 5]),
        *((name, "points", np.s_[..., 1]) for name in ("Peaks", "Points")),
        ("Peaks", "confidences", np.s_[:]),
        ("Tint", "picture", np.s_[..., 1]),
    ],
)
def test_a_fault_before_or_after_decoding_fails(name, output, part, fault):
    outputs = found(name).copy()
    outputs[output][part] = FAULTS[fault](outputs[output][part])
    outputs = decoded(outputs) if output in ("candidates", "heatmaps") else outputs
    assert found(name).statuses(outputs) == {"failed"}


@pytest.mark.parametrize(
    ("name", "output", "moved"),
    [
        ("Boxes", "boxes", np.s_[..., ::2]),
        ("Boxes", "candidates", np.s_[..., :4:2]),
        ("Faint", "boxes", np.s_[..., ::2]),
        ("Peaks", "points", np.s_[:, 3, 0]),
        ("Points", "points", np.s_[:, 3, 0]),
    ],
)
def test_decoded_boxes_or_points_moved_by_a_fortieth_of_the_picture_fail(name, output, moved):
    outputs = found(name).copy()
    outputs[output][moved] += finders.WIDTH / 40
    outputs = decoded(outputs) if output == "candidates" else outputs
    assert found(name).statuses(outputs) == {"failed"}


def failures(name, outputs):
    return [" ".join(found(name).verdict(outputs, level).failures) for level in PRECISIONS]


def test_a_detectors_classes_swapped_or_a_small_one_erased_fail():
    outputs = found("Boxes").copy()
    labels, counts = np.unique(outputs["classes"][outputs["scores"] > 0.5], return_counts=True)
    outputs["candidates"][outputs["candidates"][..., 5] == labels[counts.argmin()], 4] = 0
    erased = failures("Boxes", decoded(outputs))
    assert len(labels) > 1 and all(erased) and "missed" in erased[0]
    outputs = found("Boxes").copy()
    outputs["candidates"][..., 5] = (outputs["candidates"][..., 5] + 1) % 3
    assert all("missed" in e and "added" in e for e in failures("Boxes", decoded(outputs)))


def test_a_file_that_suppresses_nothing_fails_even_where_nothing_is_found():
    assert not found("Faint").copy()["scores"].any()
    for name in "Boxes", "Faint":
        outputs = found(name).copy()
        cases = [
            suppressed(c[None], SLOTS, 0.25, 1, 48) for c in torch.tensor(outputs["candidates"])
        ]
        outputs = {key: np.concatenate([case[key] for case in cases]) for key in outputs}
        assert all("own candidates" in each for each in failures(name, outputs))


def test_photos_with_too_few_boxes_have_not_run():
    judge = found("Faint").judge
    photos = Answers(Judge(judge.contract, judge.cases, judge.gates.on_photos()))
    assert photos.statuses(photos.copy()) == {"not run"}


def test_a_point_may_jump_only_to_a_rival_peak():
    def passes(rival):
        maps = np.zeros((2, 1, 7, 8, 12), np.float32)
        maps[..., 2, 2], maps[..., 0, 5, 9] = 1, rival
        maps[0, :, 0, 5, 9] = 1.01
        gates = found("Peaks").judge.gates
        gates = gates.model_copy(update={"heatmaps": Heatmaps(span=1, origin=0.5, logits=True)})
        findings = gates(*(decoded({"heatmaps": each}) for each in maps), "int8")
        return all(finding.passed for finding in findings if "pixels" in finding.measure)

    assert passes(0.95) and not passes(0.85)


def test_a_faint_filter_that_returns_its_input_fails_at_any_size():
    for scale in 1, 2:

        def finish(image, _, scale=scale):
            return F.interpolate(image, scale_factor=scale, mode="bicubic") * 0.97 + 0.015

        faint = answers_by(finders.prepared(finish, "image"))
        pictures = torch.tensor(faint.judge.cases.inputs["image"]).float().permute(0, 3, 1, 2)
        plain = F.interpolate(pictures, scale_factor=scale, mode="bicubic").clamp(0, 255)
        verdict = faint.verdict(plain.permute(0, 2, 3, 1).numpy(), "int8")
        assert "change from the input" in " ".join(verdict.failures)


def test_boxes_may_trade_places_only_near_a_threshold_or_a_rival():
    def outcome(wanted, given, left=30):
        """Two candidates' scores. The second starts at `left`, and both are 20 wide."""
        rows = np.float32([[0, 0, 20, 20, 0, 0, 0], [left, 0, left + 20, 20, 0, 0, 0]])
        cases = np.array([rows, rows])
        cases[..., 4] = given, wanted
        outputs = [suppressed(torch.tensor(case[None]), 3, 0.25, 0.5, 48) for case in cases]
        pair = (Found.each({k: v.numpy() for k, v in each.items()})[0] for each in outputs)
        result = matches(*pair, 0.25, 0.5, near=0.1)
        return result.missed, result.added, len(result.overlaps)

    assert outcome((0.9, 0.3), (0.9, 0.2)) == outcome((0.9, 0.2), (0.9, 0.3)) == (0, 0, 1)
    assert outcome((0.9, 0.4), (0.9, 0.2)) == (1, 0, 1)
    assert outcome((0.9, 0.1), (0.9, 0.3)) == (0, 1, 1)
    assert outcome((0.9, 0.85), (0.85, 0.9)) == (0, 0, 2)
    assert outcome((0.9, 0.85), (0.85, 0.9), left=4) == (0, 0, 1)
    assert outcome((0.9, 0.7), (0.7, 0.9), left=4)[0] == 1
