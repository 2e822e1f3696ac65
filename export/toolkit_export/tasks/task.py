"""What all tasks share: the steps after a network, and gates that suit any output.

Gates are stored in the contract's metadata. Every model file embeds that, so no edit loosens them.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from numpy.linalg import norm

from toolkit_export.base.batches import Array, Arrays
from toolkit_export.base.records import StrictRecord
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.channels import (
    FEWEST_TO_COMPARE,
    channel_changes,
    channel_errors,
    usual_case,
)
from toolkit_export.check.gates import NotRun, largest, spread
from toolkit_export.check.masks import most_lost
from toolkit_export.contract import Contract, Image, Precision, Tensor
from toolkit_export.settings import NetworkSettings, Task
from toolkit_export.tasks.limits import LIMITS, PartLimits, TaskLimits
from toolkit_export.tasks.outputs import Returned, Shape, Steps, first_to_suit, named, passed_on

SAME = 1e-5  # relative; float32 may put values that are this close in either order
_FEWEST_JUDGED = 4  # boxes or points, in all photos together
_ROUNDING = 1e-6  # an output that stays below this is float32's noise, and has no relative error

Run = Callable[[Array], Arrays]  # from pictures to a file's outputs


@dataclass(frozen=True)
class Tail:
    """What follows a network in its model file, in float."""

    outputs: Sequence[Tensor]
    steps: Steps
    gates: "TaskGates"
    # Gets the network with these steps, and the user's photos. It refuses a wrong reading.
    examine: Callable[[Run, Array], None] | None = None


class TaskGates(StrictRecord):
    """`Gates` that hold `output` to the task's measure, and every output to its relative error."""

    settings: ClassVar[tuple[str, ...]] = ()  # those of `DecodingSettings` that it takes

    task: Task
    output: str
    probabilities: bool = False  # whether `output` holds those, and not logits
    limits: Mapping[Precision, TaskLimits] = LIMITS

    @classmethod
    @abstractmethod
    def tail(cls, returned: Sequence[Returned], picture: Shape, told: NetworkSettings) -> Tail:
        """For a network that returns these, from pictures of this height and width."""

    @classmethod
    def _of_a_vector(cls, returned: Sequence[Returned], task: Task, name: str, needs: str) -> Tail:
        """The first vector is the task's output, called `name` if it has no key."""
        main = first_to_suit(returned, lambda each: each.long_axes == 1, task, needs)
        outputs = passed_on(returned, main, name, (math.prod(returned[main].shape),))
        gates = cls(task=task, output=outputs[main].name, probabilities=returned[main].is_share)
        return Tail(outputs, partial(named, outputs), gates)

    def __call__(self, actual: Arrays, expected: Arrays, level: Precision) -> list[Finding]:
        findings = list(self._of_the_task(actual, expected, level))
        for name, wanted in expected.items():
            findings += self._of_output(name, actual[name], wanted, self.limits[level])
        return findings

    def beside_inputs(
        self, contract: Contract, inputs: Arrays, actual: Arrays, expected: Arrays, level: Precision
    ) -> Iterator[Finding]:
        """An output that resembles an input is held to what the network changes in it."""
        limits = self.limits[level]
        for name, wanted in expected.items() if limits.parts else ():
            forms = _input_forms(contract, inputs, wanted.shape[1:])
            change = min((norm(wanted - form) for form in forms), default=0)
            if change and change > SAME * norm(wanted):  # or else it is meant to be a copy
                value = float(norm(actual[name] - wanted) / change)
                measure = "error over the change from the input"
                yield Finding(output=name, measure=measure, value=value, limit=limits.blur)

    def _of_the_task(self, actual: Arrays, expected: Arrays, level: Precision) -> Iterable[Finding]:
        return ()

    def _of_output(
        self, name: str, given: Array, wanted: Array, limits: TaskLimits
    ) -> Iterable[Finding]:
        if np.issubdtype(wanted.dtype, np.integer):
            return _of_integers(name, given, wanted, limits)
        return of_floats(name, given, wanted, limits)


class Decoded(TaskGates):
    """Of a task that finds things in a picture. Its own measures cover every output."""

    must_find: bool = False  # the user's photos must hold such things; generated pictures need not

    def on_photos(self) -> Self:
        return self.model_copy(update={"must_find": True})

    def _if_judged(self, findings: Iterable[Finding], count: int, what: str) -> list[Finding]:
        """`findings` rest on `count` things. With none, nothing was measured."""
        measured = list(findings) if count else []
        if self.must_find and count < _FEWEST_JUDGED:
            why = f"PyTorch finds {count} {what}, and {_FEWEST_JUDGED} or more are needed"
            measured.append(NotRun(output=self.output, measure=what, value=0, limit=0, why=why))
        return measured

    @staticmethod
    def _by_case(findings: Iterable[Finding], cases: Array) -> Iterator[Finding]:
        """For findings whose worst case is a box or a point, of which `cases` has the case."""
        for finding in findings:
            worst = finding.worst_case
            case = int(cases[worst]) if isinstance(worst, int) else None
            yield finding.model_copy(update={"worst_case": case})

    def _of_output(
        self, name: str, given: Array, wanted: Array, limits: TaskLimits
    ) -> Iterable[Finding]:
        return ()


def of_floats(
    name: str,
    given: Array,
    wanted: Array,
    limits: TaskLimits,
    of_one_unit: tuple[Array, Array] | None = None,
) -> Iterator[Finding]:
    """`of_one_unit` is the pair again, if its channels share a unit, in the form to judge them."""
    if _peaks(wanted).max() < _ROUNDING:  # such as the mean of normalised values
        yield largest(name, "difference from zero", _peaks(given), _ROUNDING)
        return
    yield from errors(name, given, wanted, limits)
    if parts := limits.parts:
        value = None if of_one_unit else parts.value
        yield from channel_errors(name, *(of_one_unit or (given, wanted)), parts.channel, value)


def errors(name: str, given: Array, wanted: Array, limits: TaskLimits) -> Iterator[Finding]:
    apart, lengths = _lengths(map(np.subtract, given, wanted)), _lengths(wanted)
    # A case whose values happen to lie near zero is measured against a usual case's.
    usual = np.median(lengths) or lengths.max()
    yield from spread(name, "relative error", apart / np.maximum(lengths, usual), limits.error)
    yield from _blur(name, apart, wanted, limits)


def blur(name: str, given: Array, wanted: Array, limits: TaskLimits) -> Iterator[Finding]:
    return _blur(name, _lengths(map(np.subtract, given, wanted)), wanted, limits)


def _blur(name: str, apart: Array, wanted: Array, limits: TaskLimits) -> Iterator[Finding]:
    """`apart` is the length of each case's error."""
    if len(wanted) >= FEWEST_TO_COMPARE and any((a != b).any() for a, b in pairwise(wanted)):
        mean = usual_case(wanted)
        value = float(norm(apart) / norm(_lengths(case - mean for case in wanted)))
        measure = "error over the differences between cases"
        yield Finding(output=name, measure=measure, value=value, limit=limits.blur)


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
        yield lost(name, most_lost(given, wanted, None, 1), limits.parts)


def lost(name: str, worst: tuple[int, float], limits: PartLimits) -> Finding:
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
