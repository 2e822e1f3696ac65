"""A vector, which is judged by its direction."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.linalg import norm

from toolkit_export.base.batches import Array, Arrays
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import spread
from toolkit_export.contract import Precision
from toolkit_export.settings import NetworkSettings
from toolkit_export.tasks.limits import TaskLimits
from toolkit_export.tasks.outputs import Returned, Shape
from toolkit_export.tasks.task import Tail, TaskGates, of_floats


class Embedding(TaskGates):
    @classmethod
    def tail(cls, returned: Sequence[Returned], picture: Shape, told: NetworkSettings) -> Tail:
        return cls._of_a_vector(returned, "embedding", "embedding", "a vector, (1, length)")

    def _of_the_task(self, actual: Arrays, expected: Arrays, level: Precision) -> Iterator[Finding]:
        given, wanted = _direction(actual[self.output]), _direction(expected[self.output])
        apart = norm(given - wanted, axis=1) ** 2 / 2
        yield from spread(self.output, "1 - cosine", apart, self.limits[level].cosine)

    def _of_output(
        self, name: str, given: Array, wanted: Array, limits: TaskLimits
    ) -> Iterable[Finding]:
        if name != self.output:
            return super()._of_output(name, given, wanted, limits)
        return of_floats(name, given, wanted, limits, (given, wanted))


def _direction(vectors: Array) -> Array:
    unit: Array = vectors / np.maximum(norm(vectors, axis=1, keepdims=True), 1e-30)
    return unit
