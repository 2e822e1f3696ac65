"""What every runner offers. Imports only numpy, so that it loads under any lane's interpreter."""

import time
from abc import ABC, abstractmethod
from collections.abc import Container, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from toolkit_export.base.batches import Named, as_input, stacked, unstacked


class Runner(ABC):
    """One loaded model file. Not for use by several threads at once."""

    runtime: str  # with its version
    arithmetic: Literal["float32", "float16"] = "float32"
    _inputs: Mapping[str, Any]  # by name, whatever the runtime needs to fill each
    _integers: Container[str] = ()  # the inputs that are int32

    @abstractmethod
    def run_one(self, case: Named) -> Named:
        """One case's outputs from its inputs. Neither have a batch axis."""

    def _typed(self, case: Named) -> Named:
        return {
            name: as_input(name, np.asarray(values), name in self._integers)
            for name, values in case.items()
        }

    def placement(self) -> dict[str, str]:
        """Each operation's compute unit, where the runtime tells."""
        return {}

    def timed(self, case: Named, repeats: int = 1) -> tuple[Named, list[float]]:
        """The outputs, and each repeat's milliseconds from writing the inputs to reading them."""
        case = self._typed(case)
        milliseconds = []
        for _ in range(repeats):
            start = time.perf_counter()
            outputs = self.run_one(case)
            milliseconds.append(1000 * (time.perf_counter() - start))
        return outputs, milliseconds

    def __call__(self, inputs: Named | NDArray[Any]) -> Named:
        """Run a batch. A bare array stands for the model's only input."""
        if not isinstance(inputs, dict):
            inputs = dict(zip(self._inputs, [inputs], strict=True))
        return stacked([self.run_one(case) for case in unstacked(inputs)])
