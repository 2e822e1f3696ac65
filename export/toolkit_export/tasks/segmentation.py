"""Scores for each pixel, and the mask of the likeliest classes, which is judged by IoU."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from toolkit_export.base.batches import Array, Arrays
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import none_of, spread
from toolkit_export.check.masks import iou, most_lost
from toolkit_export.contract import Precision, Tensor
from toolkit_export.settings import NetworkSettings
from toolkit_export.tasks.classification import Scored
from toolkit_export.tasks.limits import TaskLimits
from toolkit_export.tasks.outputs import (
    Returned,
    Shape,
    first_to_suit,
    has_channels_last,
    named,
    passed_on,
)
from toolkit_export.tasks.task import Tail, lost, of_floats

MASK = "class_mask"


class Segmentation(Scored):
    @classmethod
    def tail(cls, returned: Sequence[Returned], picture: Shape, told: NetworkSettings) -> Tail:
        needs = "scores for each pixel, (1, classes, height, width)"
        main = first_to_suit(
            returned,
            lambda each: each.long_axes >= 2 and len(each.shape) <= 3,
            "segmentation",
            needs,
        )
        shape, probabilities = returned[main].shape, returned[main].is_share
        interleaved = has_channels_last(shape, picture)
        shape = (shape[2], *shape[:2]) if interleaved else (1, *shape)[-3:]
        outputs = passed_on(returned, main, "scores", shape)
        gates = cls(task="segmentation", output=outputs[main].name, probabilities=probabilities)

        def steps(values: Sequence[Any]) -> dict[str, Any]:
            values = list(values)
            if interleaved:
                values[main] = values[main].permute(0, 3, 1, 2)
            results = named(outputs, values)
            scores = results[gates.output]
            if shape[0] == 1:
                return results | {MASK: scores[:, 0] > (0.5 if probabilities else 0)}
            return results | {MASK: scores.argmax(1)}

        meaning = "Each pixel's likeliest class"
        mask = Tensor(name=MASK, shape=shape[1:], dtype="int32", description=meaning)
        return Tail([*outputs, mask], steps, gates)

    def _of_the_task(self, actual: Arrays, expected: Arrays, level: Precision) -> Iterator[Finding]:
        limits = self.limits[level]
        given, wanted, scores = actual[MASK], expected[MASK], expected[self.output]
        lead, tie = np.concatenate([self.lead(case[None]) for case in scores]), math.log(limits.tie)
        missed = [1 - iou(*case, tie) for case in zip(given, wanted, lead, strict=True)]
        yield from spread(MASK, "1 - IoU", np.array(missed), limits.iou)
        if limits.parts:
            unit = self._unit(scores)
            yield lost(MASK, most_lost(given, wanted, lead, unit * tie), limits.parts)
            rounding, stray = unit * math.log(self.limits["float32"].tie), []
            for mask, own in zip(given, actual[self.output], strict=True):
                odds = self.odds(own[None])[0]
                chosen = np.take_along_axis(odds, mask[None].clip(0, len(odds) - 1), axis=0)
                stray.append(chosen.min() < -rounding)
            yield none_of(MASK, "that contradict the file's own scores", np.array(stray))

    def _of_output(
        self, name: str, given: Array, wanted: Array, limits: TaskLimits
    ) -> Iterable[Finding]:
        if name == self.output:
            return of_floats(name, given, wanted, limits, (given, wanted))
        return () if name == MASK else super()._of_output(name, given, wanted, limits)
