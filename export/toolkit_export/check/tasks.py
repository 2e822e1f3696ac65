"""Gates for what a network does: classify, embed, segment, or give any tensors.

They are stored in the contract's metadata. Every model file embeds that, so no edit loosens them.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.linalg import norm
from pydantic import ValidationError

from toolkit_export.base.batches import Array, Arrays
from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError
from toolkit_export.base.records import StrictRecord
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.channels import (
    FEWEST_TO_COMPARE,
    channel_changes,
    channel_errors,
    usual_case,
)
from toolkit_export.check.gates import Gates, Limit, NotRun, largest, none_of, spread
from toolkit_export.check.masks import iou, most_lost
from toolkit_export.contract import Contract, Image, Precision
from toolkit_export.settings import Task

MASK = "class_mask"  # the output that segmentation adds

_ROUNDING = 1e-6  # an output that stays below this is float32's noise, and has no relative error
_SAME = 1e-5  # relative; float32 may put values that are this close in either order
_UNLIKELY = 0.01  # of an even share; probabilities below it are all alike
_LEAST_JUDGED = 0.25  # of the cases; a top-1 gate that judges fewer has not run


class PartLimits(StrictRecord):
    """For the parts of an output that a measure of the whole would overlook."""

    channel: float  # a channel's error over its own spread
    value: float  # any one value's error over its channel's range
    lost: float  # the share of one class's pixels, or of one channel's integers, that may change


class TaskLimits(StrictRecord):
    error: Limit  # the length of a case's error over that of its values
    blur: float  # the error over the differences between cases; any constant scores 1 or more
    tie: float  # two classes tie unless PyTorch finds one this many times as likely
    changed: float  # the share of cases, away from ties, whose top class may change
    passed_over: float  # how many times likelier than the file's top class PyTorch's may be
    cosine: Limit  # 1 - cosine similarity
    iou: Limit  # 1 - IoU
    integers: Limit  # the share of a case's values that differ
    parts: PartLimits | None = None  # a bundle without them is held only to the limits above


# int8 keeps a signal-to-noise ratio of 20 dB on average and 10 dB at worst; float16, 10 dB more.
LIMITS: dict[Precision, TaskLimits] = {
    "float32": TaskLimits(
        error=Limit(mean=0.0001, worst=0.001),
        blur=0.05,
        tie=1.01,
        changed=0,
        passed_over=1.01,
        cosine=Limit(mean=1e-6, worst=1e-5),
        iou=Limit(mean=0.0001, worst=0.001),
        integers=Limit(mean=0.0001, worst=0.001),
        parts=PartLimits(channel=0.01, value=0.002, lost=0.02),
    ),
    "float16": TaskLimits(
        error=Limit(mean=0.03, worst=0.1),
        blur=0.25,
        tie=1.25,
        changed=0.005,
        passed_over=2,
        cosine=Limit(mean=0.001, worst=0.005),
        iou=Limit(mean=0.01, worst=0.05),
        integers=Limit(mean=0.005, worst=0.03),
        parts=PartLimits(channel=0.2, value=0.04, lost=0.25),
    ),
    "int8": TaskLimits(
        error=Limit(mean=0.1, worst=0.3),
        blur=0.5,
        tie=2,
        changed=0.02,
        passed_over=5,
        cosine=Limit(mean=0.01, worst=0.05),
        iou=Limit(mean=0.03, worst=0.15),
        integers=Limit(mean=0.02, worst=0.1),
        parts=PartLimits(channel=0.4, value=0.05, lost=0.4),
    ),
}


class TaskGates(StrictRecord):
    """`Gates` that hold `output` to the task's measure, and every output to its relative error."""

    task: Task
    output: str
    probabilities: bool = False  # whether `output` holds those, and not logits
    limits: dict[Precision, TaskLimits] = LIMITS

    def __call__(self, actual: Arrays, expected: Arrays, level: Precision) -> list[Finding]:
        limits = self.limits[level]
        findings = list(self._of_the_task(actual, expected, limits))
        for name, wanted in expected.items():
            if not np.issubdtype(wanted.dtype, np.integer):
                findings += self._of_floats(name, actual[name], wanted, limits)
            elif (self.task, name) != ("segmentation", MASK):
                findings += _of_integers(name, actual[name], wanted, limits)
        return findings

    def beside_inputs(
        self, contract: Contract, inputs: Arrays, actual: Arrays, expected: Arrays, level: Precision
    ) -> Iterator[Finding]:
        """An output that resembles an input is held to what the network changes in it."""
        limits = self.limits[level]
        for name, wanted in expected.items() if limits.parts else ():
            forms = _input_forms(contract, inputs, wanted.shape[1:])
            change = min((norm(wanted - form) for form in forms), default=0)
            if change and change > _SAME * norm(wanted):  # or else it is meant to be a copy
                value = float(norm(actual[name] - wanted) / change)
                measure = "error over the change from the input"
                yield Finding(output=name, measure=measure, value=value, limit=limits.blur)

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

    def _unit(self, scores: Array) -> float:
        """What odds are measured in: 1 for usual logits, and less for scores that lie closer."""
        spreads = [np.median(self.odds(case[None]).std(axis=1)) for case in scores]
        return min(float(np.median(spreads)), 1) or 1

    def _of_the_task(
        self, actual: Arrays, expected: Arrays, limits: TaskLimits
    ) -> Iterator[Finding]:
        given, wanted = actual[self.output], expected[self.output]
        if self.task == "classification":
            yield from self._of_classes(given, wanted, limits)
        elif self.task == "embedding":
            apart = norm(_direction(given) - _direction(wanted), axis=1) ** 2 / 2
            yield from spread(self.output, "1 - cosine", apart, limits.cosine)
        elif self.task == "segmentation":
            yield from self._of_masks(actual, expected, limits)

    def _of_classes(self, given: Array, wanted: Array, limits: TaskLimits) -> Iterator[Finding]:
        chosen, lead, tie, unit = given.argmax(axis=1), self.lead(wanted), math.log(limits.tie), 1.0
        if limits.parts:
            unit, size = self._unit(wanted), 1 if self.probabilities else np.abs(wanted).max()
            tie = max(min(unit * tie, float(np.median(lead))), _SAME * size)
        clear = lead >= tie
        changed = clear & (chosen != wanted.argmax(axis=1))
        finding = Finding(
            output=self.output,
            measure="top-1 changes away from ties",
            value=changed.sum() / max(clear.sum(), 1),
            limit=limits.changed,
            worst_case=int(changed.argmax()) if changed.any() else None,
        )
        if limits.parts and finding.passed and clear.mean() < _LEAST_JUDGED:
            why = f"PyTorch's top two classes are equal in {np.sum(~clear)} of {len(clear)} cases"
            finding = NotRun(**dict(finding), why=why)
        yield finding
        ratio = np.exp(-self.odds(wanted)[np.arange(len(chosen)), chosen] / unit)
        yield largest(self.output, "odds against top-1", ratio, limits.passed_over)

    def _of_masks(self, actual: Arrays, expected: Arrays, limits: TaskLimits) -> Iterator[Finding]:
        given, wanted, scores = actual[MASK], expected[MASK], expected[self.output]
        lead, tie = np.concatenate([self.lead(case[None]) for case in scores]), math.log(limits.tie)
        missed = [1 - iou(*case, tie) for case in zip(given, wanted, lead, strict=True)]
        yield from spread(MASK, "1 - IoU", np.array(missed), limits.iou)
        if limits.parts:
            unit = self._unit(scores)
            yield _lost(MASK, most_lost(given, wanted, lead, unit * tie), limits.parts)
            rounding, stray = unit * math.log(self.limits["float32"].tie), []
            for mask, own in zip(given, actual[self.output], strict=True):
                odds = self.odds(own[None])[0]
                chosen = np.take_along_axis(odds, mask[None].clip(0, len(odds) - 1), axis=0)
                stray.append(chosen.min() < -rounding)
            yield none_of(MASK, "that contradict the file's own scores", np.array(stray))

    def _of_floats(
        self, name: str, given: Array, wanted: Array, limits: TaskLimits
    ) -> Iterator[Finding]:
        of_one_unit = name == self.output and self.task != "tensors"
        classes = of_one_unit and self.task == "classification"
        # A number that is added to every logit changes nothing, and would hide the error.
        pair = [_centred(values) if classes else values for values in (given, wanted)]
        if _peaks(pair[1]).max() < _ROUNDING:  # such as the mean of normalised values
            yield largest(name, "difference from zero", _peaks(pair[0]), _ROUNDING)
            return
        yield from _errors(name, pair[0], pair[1], limits)
        if parts := limits.parts:
            if classes and self.probabilities:  # one likely case would be all of a class's spread
                pair = [np.log(np.maximum(v, _UNLIKELY / v.shape[1])) for v in (given, wanted)]
            value = None if of_one_unit else parts.value
            yield from channel_errors(name, pair[0], pair[1], parts.channel, value)


def stored_gates(contract: Contract) -> Gates | None:
    """The gates that a network was exported with. Other models have none."""
    if "gates" not in contract.metadata:
        return None
    try:
        gates = TaskGates.model_validate(contract.metadata["gates"])
    except ValidationError:
        raise InputError(
            f"This release cannot read the gates of {contract.name}. Upgrade the toolkit."
        ) from None
    if not all(limits.parts for limits in gates.limits.values()):
        say(
            f"Note: {contract.name} is held to the gates that it was exported with, which can "
            "overlook a wrong channel or a small class. Export it again for today's."
        )
    return gates


def _errors(name: str, given: Array, wanted: Array, limits: TaskLimits) -> Iterator[Finding]:
    errors, lengths = _lengths(map(np.subtract, given, wanted)), _lengths(wanted)
    # A case whose values happen to lie near zero is measured against a usual case's.
    usual = np.median(lengths) or lengths.max()
    yield from spread(name, "relative error", errors / np.maximum(lengths, usual), limits.error)
    if len(wanted) >= FEWEST_TO_COMPARE and any((a != b).any() for a, b in pairwise(wanted)):
        mean = usual_case(wanted)
        blur = float(norm(errors) / norm(_lengths(case - mean for case in wanted)))
        measure = "error over the differences between cases"
        yield Finding(output=name, measure=measure, value=blur, limit=limits.blur)


def _lengths(cases: Iterable[Array]) -> Array:
    """One case at a time, since outputs may be large."""
    return np.sqrt([np.square(case).sum(dtype=np.float64) for case in cases])


def _peaks(cases: Array) -> Array:
    return np.array([np.abs(case).max() for case in cases])


def _of_integers(name: str, given: Array, wanted: Array, limits: TaskLimits) -> Iterator[Finding]:
    differing = np.reshape(given != wanted, (len(wanted), -1)).mean(axis=1)
    yield from spread(name, "share that differs", differing, limits.integers)
    if limits.parts:
        yield channel_changes(name, given, wanted, limits.parts.lost)
        yield _lost(name, most_lost(given, wanted, None, 1), limits.parts)


def _lost(name: str, worst: tuple[int, float], limits: PartLimits) -> Finding:
    measure = f"share of a class that is lost (at class {worst[0]})"
    return Finding(output=name, measure=measure, value=worst[1], limit=limits.lost)


def _input_forms(contract: Contract, inputs: Arrays, shape: tuple[int, ...]) -> Iterator[Array]:
    """The inputs that have this shape. A picture may be in either layout and any usual scale."""
    stored: dict[str, Any] = contract.metadata
    for tensor in contract.inputs:
        values = inputs[tensor.name]
        if not isinstance(tensor, Image):
            if values[0].size == math.prod(shape):
                yield values.reshape(-1, *shape)
            continue
        for order in (0, 1, 2, 3), (0, 3, 1, 2):
            if values.transpose(order).shape[1:] == shape:
                levels = values / np.float32(255)
                taken = (levels - stored.get("mean", 0)) / stored.get("std", 1)
                yield from (v.transpose(order) for v in (values, levels, 2 * levels - 1, taken))


def _centred(scores: Array) -> Array:
    centred: Array = scores - scores.mean(axis=1, keepdims=True)
    return centred


def _direction(vectors: Array) -> Array:
    unit: Array = vectors / np.maximum(norm(vectors, axis=1, keepdims=True), 1e-30)
    return unit
