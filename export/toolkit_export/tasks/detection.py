"""Boxes, classes and scores after NMS, which are matched with PyTorch's in any order.

Generated pictures seldom hold anything to detect. So a file also gives every candidate, and fills
its empty slots with the next best: the first proves the network, and the second the suppression.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from toolkit_export.base.batches import Array, Arrays
from toolkit_export.base.errors import InputError
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import largest, largest_difference, none_of, spread
from toolkit_export.contract import Precision, Tensor
from toolkit_export.settings import NetworkSettings
from toolkit_export.tasks.boxes import Found, matches
from toolkit_export.tasks.layouts import UNITS, Layout, evident_units
from toolkit_export.tasks.limits import BOX_LIMITS, ROUNDING, BoxLimits
from toolkit_export.tasks.moving import examine_anchor, examine_order
from toolkit_export.tasks.outputs import Returned, Shape, unsuited
from toolkit_export.tasks.task import Decoded, Run, Tail, errors

_MOST_CANDIDATES = 100_000
_FAMILIES = {
    "yolov5": ("centres", "objectness"),
    "yolov8": ("centres", "classes-only"),
    "detr": ("centres", "0-1", "softmax", "background-last"),
}
_AXES = {"rows": "a row for each candidate", "columns": "a column for each candidate"}
_FORMS = {
    "corners": "left, top, right, bottom",
    "centres": "centre x, centre y, width, height",
    "corner-size": "left, top, width, height",
}
_ACTIVATIONS = {
    "probabilities": "scores as they are",
    "sigmoid": "logits, each for itself",
    "softmax": "logits of classes that exclude each other",
}
_EXTRAS = {
    "classes-only": "every score is a class's",
    "objectness": "the first score multiplies the classes'",
    "background-first": "the first score is for no object",
    "background-last": "the last score is for no object",
}
_NEEDS = (
    "boxes with their scores, (1, candidates, 4 + scores) or its transpose, or else `boxes` "
    "(1, candidates, 4) and `scores` (1, candidates, classes) without labels"
)


class Detection(Decoded):
    settings = ("layout", "min_score", "max_overlap", "max_boxes")

    min_score: float
    max_overlap: float
    limits: Mapping[Precision, BoxLimits] = BOX_LIMITS

    @classmethod
    def tail(cls, returned: Sequence[Returned], picture: Shape, told: NetworkSettings) -> Tail:
        from toolkit_export.tasks.decoding import Candidates, suppressed

        words = [word for each in told.layout or () for word in _FAMILIES.get(each, [each])]
        layout = Layout(words, f"If it is one of {', '.join(_FAMILIES)}, give that to --layout. ")
        used = _boxes_and_scores(returned)
        rows, boxes, scores = _by_row(returned[used[0]], returned[used[1]], layout)
        if (count := boxes.shape[1]) > _MOST_CANDIDATES:
            raise InputError(
                f"The network gives {count:,} candidates, and the limit is {_MOST_CANDIDATES:,}. "
                "Give a smaller --size."
            )
        form = layout.settle(_FORMS, _evident_form(boxes))
        y_first = layout.settle_order()
        units = layout.settle(UNITS, evident_units(boxes, picture))
        activation, extra = _read_scores(scores, used[0] == used[1], layout)
        layout.conclude(returned, used)
        if form == "corners" and _evident_form(boxes)["centres"]:
            layout.contradict(form, "centres or corner-size", "Many boxes are inside out")
        scale = (picture[1], picture[0]) if units == "0-1" else (1, 1)
        candidates = Candidates(*used, count, rows, form, y_first, scale, activation, extra)
        slots = min(told.max_boxes, count)
        gates = cls(
            task="detection", output="boxes", min_score=told.min_score, max_overlap=told.max_overlap
        )

        def steps(values: Sequence[Any]) -> dict[str, Any]:
            return suppressed(
                candidates(values), slots, told.min_score, told.max_overlap, max(picture)
            )

        def examine(run: Run, photos: Array) -> None:
            def find(pictures: Array) -> list[Array]:
                return _centres_and_sizes(run(pictures))

            if examine_order(find, photos, layout, scale) and form != "corners":
                examine_anchor(find, photos, layout)

        outputs = [
            Tensor(
                name="boxes", shape=(slots, 4), description="Left, top, right, bottom, in pixels"
            ),
            Tensor(name="scores", shape=(slots,), description="Falling. Ignore a slot that has 0"),
            Tensor(name="classes", shape=(slots,), dtype="int32", description="Each box's class"),
            Tensor(name="candidates", shape=(count, 7), description="For checking: all before NMS"),
        ]
        return Tail(outputs, steps, gates, examine)

    def _of_the_task(self, actual: Arrays, expected: Arrays, level: Precision) -> Iterator[Finding]:
        limits, thresholds = self.limits[level], (self.min_score, self.max_overlap)
        given = Found.each(actual)
        pairs = zip(given, Found.each(expected), strict=True)
        found = [matches(*pair, *thresholds, limits.near) for pair in pairs]
        clear = sum(each.clear for each in found)
        missed, added = np.array([(each.missed, each.added) for each in found]).T
        measure = "share {} away from ties"
        share = _share(measure.format("missed"), missed, clear, limits.changed)
        yield from self._if_judged(
            [share], clear, "boxes of a clear class, clearly above --min-score"
        )
        boxes = sum(len(each.overlaps) for each in found)
        yield _share(measure.format("added"), added, boxes, limits.changed)
        if boxes:
            cases = np.repeat(np.arange(len(found)), [len(each.overlaps) for each in found])
            apart = 1 - np.concatenate([each.overlaps for each in found])
            off = np.concatenate([each.score_errors for each in found])
            yield from self._by_case(spread("boxes", "1 - IoU", apart, limits.iou), cases)
            yield from self._by_case(spread("scores", "score error", off, limits.score), cases)
        stray = np.array(
            [not case.follows_candidates(*thresholds, ROUNDING[level]) for case in given]
        )
        for name in "boxes", "scores", "classes":
            yield none_of(name, "that contradict the file's own candidates", stray)
        yield from _of_candidates(actual["candidates"], expected["candidates"], limits)


def _centres_and_sizes(outputs: Arrays) -> list[Array]:
    """Of each case's boxes."""
    starts, ends = np.split(outputs["boxes"], 2, axis=2)
    rows = np.concatenate([(starts + ends) / 2, ends - starts], axis=2)
    return [case[scores > 0] for case, scores in zip(rows, outputs["scores"], strict=True)]


def _of_candidates(given: Array, wanted: Array, limits: BoxLimits) -> Iterator[Finding]:
    yield from errors("candidates", given[..., :4], wanted[..., :4], limits)
    off = largest_difference(given[..., 4::2], wanted[..., 4::2])
    yield largest("candidates", "error of any candidate's score", off, limits.score.worst)
    clear = wanted[..., 4] - wanted[..., 6] > 2 * limits.score.worst
    changed = clear & (given[..., 5] != wanted[..., 5])
    yield none_of("candidates", "in which a clear class changes", changed.any(axis=1))


def _share(measure: str, wrong: Array, total: int, limit: float) -> Finding:
    worst = int(wrong.argmax()) if wrong.any() else None
    value = wrong.sum() / max(total, 1)
    return Finding(output="boxes", measure=measure, value=value, limit=limit, worst_case=worst)


def _boxes_and_scores(returned: Sequence[Returned]) -> tuple[int, int]:
    """Which tensors hold them. Keys decide among several that could."""

    def only(indices: list[int], key: str) -> int:
        keyed = [index for index in indices if re.search(key, returned[index].key, re.IGNORECASE)]
        if len(keyed or indices) != 1:
            raise unsuited(returned, "detection", _NEEDS)
        return (keyed or indices)[0]

    shapes = {n: each.shape for n, each in enumerate(returned) if len(each.shape) <= 2}
    if not all(returned[n].is_float for n in shapes):  # labels, which would be lost
        raise unsuited(returned, "detection", _NEEDS)
    tables = [n for n, shape in shapes.items() if len(shape) == 2]
    if fours := [n for n in tables if 4 in shapes[n]]:
        if len(shapes) > 1:
            boxes = only(fours, "box")
            count = math.prod(shapes[boxes]) // 4
            others = [n for n, shape in shapes.items() if n != boxes and count in shape]
            if not any(shapes[n] == (count,) for n in others) or len(others) == 1:
                return boxes, only(others, "score|logit|conf|prob")
    elif len(tables) == 1 and max(shapes[tables[0]]) > 4:
        return tables[0], tables[0]
    raise unsuited(returned, "detection", _NEEDS)


def _by_row(boxes: Returned, scores: Returned, layout: Layout) -> tuple[bool, Array, Array]:
    """Whether the candidates are rows, and then their boxes and their scores as if they were."""
    tall, wide = boxes.shape
    if boxes is scores:
        forms = {"rows": boxes.values, "columns": boxes.values.mT}
        evident = {k: v.shape[2] > 4 and _are_shares(v[..., 4:]) for k, v in forms.items()}
        if evident["rows"] == evident["columns"]:
            evident = {"rows": tall > 4 * wide, "columns": wide > 4 * tall}
    else:
        evident = {"rows": wide == 4, "columns": tall == 4}
    word = layout.settle(_AXES, evident)
    first, second = (each.values.reshape(len(each.values), *each.shape) for each in (boxes, scores))
    first, second = (v if word == "rows" or v.ndim == 2 else v.mT for v in (first, second))
    second = first[..., 4:] if boxes is scores else np.atleast_3d(second)
    if (
        not second.size
        or second.shape[1] != first.shape[1]
        or (boxes is not scores and first.shape[2] != 4)
    ):
        raise InputError(
            f"Outputs of the shapes {boxes.shape} and {scores.shape} do not have {_AXES[word]}. "
            "Return boxes and scores in one arrangement, and name it in --layout."
        )
    return word == "rows", first[..., :4], second


def _evident_form(boxes: Array) -> dict[str, object]:
    """Corners move together, and a size read as a corner turns many boxes inside out."""
    starts, ends = boxes[..., :2], boxes[..., 2:]
    inside_out = np.mean(ends < starts)
    together = np.var(ends - starts, axis=(0, 1)) < np.var(starts, axis=(0, 1))
    return {
        "corners": inside_out < 0.001 and together.all(),
        "centres": inside_out > 0.1 and ends.min() >= 0,
    }


def _read_scores(scores: Array, beside_boxes: bool, layout: Layout) -> tuple[str, str]:
    alone, shares = scores.shape[2] == 1, _are_shares(scores)
    activation = layout.settle(
        _ACTIVATIONS, {"probabilities": shares, "sigmoid": alone and not shares}
    )
    if activation == "probabilities" and not shares:
        raise InputError(
            f"The scores reach from {scores.min():.3g} to {scores.max():.3g}, so they are no "
            "probabilities. Give --layout sigmoid or softmax."
        )
    exclusive = activation == "softmax" or np.allclose(scores.sum(2), 1, atol=1e-3)
    extra = layout.settle(_EXTRAS, {"classes-only": alone or not (beside_boxes or exclusive)})
    if alone and (extra != "classes-only" or activation == "softmax"):
        raise InputError(
            "Each box has only one score, so --layout takes classes-only, and no softmax."
        )
    return activation, extra


def _are_shares(values: Array) -> bool:
    return bool(values.min() >= 0 and values.max() <= 1)
