"""What every runner offers. Imports only numpy, so that it loads under any lane's interpreter."""

import time
from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Outputs = dict[str, NDArray[Any]]


class Runner(ABC):
    """One loaded model file. Not for use by several threads at once."""

    runtime: str  # with its version
    arithmetic: Literal["float32", "float16"] = "float32"

    @abstractmethod
    def run_one(self, case: NDArray[Any]) -> Outputs:
        """One case's outputs by name. Neither the case nor the outputs have a batch axis."""

    def placement(self) -> dict[str, str]:
        """Each operation's compute unit, where the runtime tells."""
        return {}

    def timed(self, case: NDArray[Any], repeats: int = 1) -> tuple[Outputs, list[float]]:
        """The outputs, and each repeat's milliseconds from writing the input to reading them."""
        case = np.asarray(case, dtype=np.float32)
        milliseconds = []
        for _ in range(repeats):
            start = time.perf_counter()
            outputs = self.run_one(case)
            milliseconds.append(1000 * (time.perf_counter() - start))
        return outputs, milliseconds

    def __call__(self, inputs: NDArray[Any]) -> Outputs:
        return stacked([self.run_one(case) for case in inputs])


def stacked(cases: list[Outputs]) -> Outputs:
    """Each output as float32 (cases, ...)."""
    return {name: np.stack([case[name] for case in cases], dtype=np.float32) for name in cases[0]}
