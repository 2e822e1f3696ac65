"""A score for each class. The top class may change only where two are all but tied."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from toolkit_export.base.batches import Array, Arrays
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import NotRun, largest
from toolkit_export.contract import Precision
from toolkit_export.settings import NetworkSettings
from toolkit_export.tasks.limits import TaskLimits
from toolkit_export.tasks.outputs import Returned, Shape
from toolkit_export.tasks.task import SAME, Tail, TaskGates, of_floats

_UNLIKELY = 0.01  # of an even share; probabilities below it are all alike
_LEAST_JUDGED = 0.25  # of the cases; a top-1 gate that judges fewer has not run


class Scored(TaskGates):
    """Of a task whose `output` scores classes."""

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


class Classification(Scored):
    @classmethod
    def tail(cls, returned: Sequence[Returned], picture: Shape, told: NetworkSettings) -> Tail:
        needs = "two or more scores, (1, classes)"
        return cls._of_a_vector(returned, "classification", "scores", needs)

    def _of_the_task(self, actual: Arrays, expected: Arrays, level: Precision) -> Iterator[Finding]:
        given, wanted, limits = actual[self.output], expected[self.output], self.limits[level]
        chosen, lead, tie, unit = given.argmax(axis=1), self.lead(wanted), math.log(limits.tie), 1.0
        if limits.parts:
            unit, size = self._unit(wanted), 1 if self.probabilities else np.abs(wanted).max()
            tie = max(min(unit * tie, float(np.median(lead))), SAME * size)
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

    def _of_output(
        self, name: str, given: Array, wanted: Array, limits: TaskLimits
    ) -> Iterable[Finding]:
        if name != self.output:
            return super()._of_output(name, given, wanted, limits)
        # A number that is added to every logit changes nothing, and would hide the error.
        pair = channels = _centred(given), _centred(wanted)
        if self.probabilities:  # one likely case would be all of a class's spread
            least = _UNLIKELY / wanted.shape[1]
            channels = np.log(np.maximum(given, least)), np.log(np.maximum(wanted, least))
        return of_floats(name, *pair, limits, channels)


def _centred(scores: Array) -> Array:
    centred: Array = scores - scores.mean(axis=1, keepdims=True)
    return centred
