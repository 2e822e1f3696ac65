"""Gates for what a network does: classify, embed, segment, or give any tensors.

They are stored in the contract's metadata. Every model file embeds that, so no edit loosens them.
"""

import math
from collections.abc import Iterator
from typing import Literal, get_args

import numpy as np
from numpy.linalg import norm
from pydantic import ValidationError

from export.base.errors import InputError
from export.base.records import StrictRecord
from export.bundle.verdict import Finding
from export.check.gates import Gates, Limit, largest, spread
from export.contract import Array, Arrays, Contract, Precision

Task = Literal["classification", "embedding", "segmentation", "tensors"]
TASKS: tuple[Task, ...] = get_args(Task)
MASK = "class_mask"  # the output that segmentation adds

_FEWEST_TO_COMPARE = 8  # cases; fewer do not show how far cases differ
_ROUNDING = 1e-6  # an output that stays below this is float32's noise, and has no relative error
_MOST_TIED = 0.1  # of a picture's pixels, so that an unsure network's mask is judged too
_SMALLEST_REGION = 0.001  # of a picture's pixels; a smaller class has no stable IoU


class Limits(StrictRecord):
    error: Limit  # the length of a case's error over that of its values
    blur: float  # the error over the differences between cases; any constant scores 1 or more
    tie: float  # two classes tie unless PyTorch finds one this many times as likely
    changed: float  # the share of cases, away from ties, whose top class may change
    passed_over: float  # how many times likelier than the file's top class PyTorch's may be
    cosine: Limit  # 1 - cosine similarity
    iou: Limit  # 1 - IoU
    integers: Limit  # the share of a case's values that differ


# int8 keeps a signal-to-noise ratio of 20 dB on average and 10 dB at worst; float16, 10 dB more.
LIMITS: dict[Precision, Limits] = {
    "float32": Limits(
        error=Limit(mean=0.0001, worst=0.001),
        blur=0.05,
        tie=1.01,
        changed=0,
        passed_over=1.01,
        cosine=Limit(mean=1e-6, worst=1e-5),
        iou=Limit(mean=0.0001, worst=0.001),
        integers=Limit(mean=0.0001, worst=0.001),
    ),
    "float16": Limits(
        error=Limit(mean=0.03, worst=0.1),
        blur=0.25,
        tie=1.25,
        changed=0.005,
        passed_over=2,
        cosine=Limit(mean=0.001, worst=0.005),
        iou=Limit(mean=0.01, worst=0.05),
        integers=Limit(mean=0.005, worst=0.03),
    ),
    "int8": Limits(
        error=Limit(mean=0.1, worst=0.3),
        blur=0.5,
        tie=2,
        changed=0.02,
        passed_over=5,
        cosine=Limit(mean=0.01, worst=0.05),
        iou=Limit(mean=0.03, worst=0.15),
        integers=Limit(mean=0.02, worst=0.1),
    ),
}


class TaskGates(StrictRecord):
    """`Gates` that hold `output` to the task's measure, and every output to its relative error."""

    task: Task
    output: str
    probabilities: bool = False  # whether `output` holds those, and not logits
    limits: dict[Precision, Limits] = LIMITS

    def __call__(self, actual: Arrays, expected: Arrays, level: Precision) -> list[Finding]:
        limits = self.limits[level]
        findings = list(self._of_the_task(actual, expected, limits))
        for name, wanted in expected.items():
            given, wanted = (np.reshape(v, (len(v), -1)) for v in (actual[name], wanted))
            if np.issubdtype(wanted.dtype, np.integer):
                if (self.task, name) != ("segmentation", MASK):
                    differing = (given != wanted).mean(axis=1)
                    findings += spread(name, "share that differs", differing, limits.integers)
                continue
            if (self.task, name) == ("classification", self.output):
                # A number that is added to every logit changes nothing, and would hide the error.
                given, wanted = (v - v.mean(axis=1, keepdims=True) for v in (given, wanted))
            findings += _errors(name, given, wanted, limits)
        return findings

    def odds(self, scores: Array) -> Array:
        """Each class's log likelihood less the top class's. The classes are on axis 1."""
        if scores.shape[1] == 1:
            scores = np.concatenate([1 - scores if self.probabilities else 0 * scores, scores], 1)
        logits = np.log(np.maximum(scores, 1e-30)) if self.probabilities else scores
        odds: Array = logits - logits.max(axis=1, keepdims=True)
        return odds

    def lead(self, scores: Array) -> Array:
        """The logarithm of how many times likelier the top class is than the next."""
        lead: Array = -np.partition(self.odds(scores), -2, axis=1)[:, -2]
        return lead

    def _of_the_task(self, actual: Arrays, expected: Arrays, limits: Limits) -> Iterator[Finding]:
        name = self.output
        given, wanted = actual[name], expected[name]
        if self.task == "classification":
            chosen, clear = given.argmax(axis=1), self.lead(wanted) >= math.log(limits.tie)
            changed = clear & (chosen != wanted.argmax(axis=1))
            yield Finding(
                output=name,
                measure="top-1 changes away from ties",
                value=changed.sum() / max(clear.sum(), 1),
                limit=limits.changed,
                worst_case=int(changed.argmax()) if changed.any() else None,
            )
            ratio = np.exp(-self.odds(wanted)[np.arange(len(chosen)), chosen])
            yield largest(name, "odds against top-1", ratio, limits.passed_over)
        elif self.task == "embedding":
            apart = norm(_unit(given) - _unit(wanted), axis=1) ** 2 / 2
            yield from spread(name, "1 - cosine", apart, limits.cosine)
        elif self.task == "segmentation":
            cases = zip(actual[MASK], expected[MASK], wanted, strict=True)
            missed = [1 - _iou(a, b, self.lead(s[None])[0], limits.tie) for a, b, s in cases]
            yield from spread(MASK, "1 - IoU", np.array(missed), limits.iou)


def stored_gates(contract: Contract) -> Gates | None:
    """The gates that a network was exported with. Other models have none."""
    if "gates" not in contract.metadata:
        return None
    try:
        return TaskGates.model_validate(contract.metadata["gates"])
    except ValidationError:
        raise InputError(
            f"This release cannot read the gates of {contract.name}. Upgrade the toolkit."
        ) from None


def _errors(name: str, given: Array, wanted: Array, limits: Limits) -> Iterator[Finding]:
    if np.abs(wanted).max() < _ROUNDING:  # such as the mean of normalised values
        yield largest(name, "difference from zero", np.abs(given).max(axis=1), _ROUNDING)
        return
    errors, lengths = norm(given - wanted, axis=1), norm(wanted, axis=1)
    # A case whose values happen to lie near zero is measured against a usual case's.
    usual = np.median(lengths) or lengths.max()
    yield from spread(name, "relative error", errors / np.maximum(lengths, usual), limits.error)
    if len(wanted) >= _FEWEST_TO_COMPARE and (wanted != wanted[0]).any():
        blur = float(norm(errors) / norm(wanted - wanted.mean(axis=0)))
        measure = "error over the differences between cases"
        yield Finding(output=name, measure=measure, value=blur, limit=limits.blur)


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / np.maximum(norm(vectors, axis=1, keepdims=True), 1e-30)
    return unit


def _iou(given: Array, wanted: Array, lead: Array, tie: float) -> float:
    """The mean over the classes in either mask, without the pixels where PyTorch has a tie."""
    clear = lead >= min(math.log(tie), np.quantile(lead, _MOST_TIED))
    given, wanted = given[clear], wanted[clear]
    classes, counts = np.unique(np.concatenate([given, wanted]), return_counts=True)
    shared = np.bincount(np.searchsorted(classes, wanted[given == wanted]), minlength=len(classes))
    union = counts - shared
    counted = union >= min(_SMALLEST_REGION * lead.size, union.max())
    return float((shared / union)[counted].mean())
