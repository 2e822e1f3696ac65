"""Measures of one picture's boxes, each of which is its left, top, right and bottom."""

from dataclasses import dataclass

import numpy as np

from toolkit_export.base.batches import Array, Arrays

SAME_BOX = 0.5  # IoU


def overlap(first: Array, second: Array) -> Array:
    """IoU, of boxes (..., 4) that broadcast. It is 0 for boxes without area."""

    def area(start: Array, end: Array) -> Array:
        sides = np.maximum(end - start, 0)
        product: Array = sides[..., 0] * sides[..., 1]
        return product

    starts, ends = (first[..., :2], second[..., :2]), (first[..., 2:], second[..., 2:])
    shared = area(np.maximum(*starts), np.minimum(*ends))
    iou: Array = shared / np.maximum(sum(map(area, starts, ends)) - shared, 1e-30)
    return iou


@dataclass(frozen=True)
class Found:
    """A detector's outputs for one picture."""

    boxes: Array
    scores: Array
    classes: Array
    candidates: Array

    @classmethod
    def each(cls, outputs: Arrays) -> list["Found"]:
        names = "boxes", "scores", "classes", "candidates"
        return [cls(*case) for case in zip(*(outputs[name] for name in names), strict=True)]

    def sources(self) -> Array:
        """For each slot, the candidate that it is most like."""
        slots = np.column_stack([self.boxes, self.scores, self.classes])
        return np.array([np.abs(self.candidates[:, :6] - s).sum(1).argmin() for s in slots])

    def follows_candidates(self, min_score: float, max_overlap: float, slack: float) -> bool:
        """Whether all slots, empty ones too, are greedy NMS of the candidates, but for rounding."""
        boxes, (scores, classes) = self.candidates[:, :4], self.candidates[:, 4:6].T
        surely, maybe = scores > 0, scores > 0  # not yet suppressed
        for box, score, label in zip(self.boxes, self.scores, self.classes, strict=True):
            best = scores.max(where=surely, initial=0)
            if best <= slack and not box.any() and not score:
                continue
            fits = np.abs(boxes - box).max(1) <= slack * max(np.abs(box).max(), 1)
            fits &= maybe & (classes == label) & (scores >= best - slack)
            fits &= np.abs(scores - score) <= slack if score else scores < min_score + slack
            if not fits.any() or 0 < score < min_score - slack:
                return False
            chosen = np.lexsort((-scores, np.abs(boxes - box).max(1), ~fits))[0]
            overlaps = np.where(classes == label, overlap(boxes, box), -1)
            surely &= overlaps <= max_overlap - 4 * slack
            maybe &= overlaps <= max_overlap + 4 * slack
            surely[chosen] = maybe[chosen] = False
        return True


@dataclass(frozen=True)
class Matches:
    clear: int  # PyTorch's boxes that are no ties
    missed: int  # of those
    added: int
    overlaps: Array  # of each box that both have
    score_errors: Array


def matches(
    given: Found, wanted: Found, min_score: float, max_overlap: float, near: float
) -> Matches:
    """Scores and overlaps that are `near` each other, or a threshold, may fall either way.

    So a box may give way to a rival: a candidate that scores about as well, and would suppress it.
    Each of the file's boxes is therefore compared with PyTorch's form of the same candidate.
    """
    shown = given.scores > 0
    boxes, scores, classes = given.boxes[shown], given.scores[shown], given.classes[shown]
    sources, own = given.sources()[shown], wanted.sources()
    twins = wanted.candidates[sources]
    overlaps = np.where(
        np.ptp([boxes, twins[:, :4]], axis=0).max(1) < near, 1, overlap(boxes, twins[:, :4])
    )
    known = (overlaps >= SAME_BOX) & ((classes == twins[:, 5]) | (_lead(twins) < near))
    repeats = (overlap(boxes[:, None], boxes) > max_overlap + near) & (classes[:, None] == classes)
    added = ~known | (twins[:, 4] < min_score - near) | np.tril(repeats, -1).any(1)

    cut = max(min_score, given.scores.min(), wanted.scores.min())  # higher, if the slots are full
    clear = (wanted.scores > cut + near) & (_lead(wanted.candidates[own]) >= near)
    rivals = overlap(wanted.boxes[:, None], twins[:, :4]) > max(max_overlap - near, 0)
    rivals &= twins[:, 4] > wanted.scores[:, None] - near
    covers = (rivals | (own[:, None] == sources)) & known & (wanted.classes[:, None] == classes)
    shared = ~added & (twins[:, 4] >= min_score)  # the rest are ties, which only the file shows
    return Matches(
        clear=int(clear.sum()),
        missed=int(np.sum(clear & ~covers.any(1))),
        added=int(added.sum()),
        overlaps=overlaps[shared],
        score_errors=np.abs(scores - twins[:, 4])[shared],
    )


def _lead(candidates: Array) -> Array:
    lead: Array = candidates[:, 4] - candidates[:, 6]
    return lead
