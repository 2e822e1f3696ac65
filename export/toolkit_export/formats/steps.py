"""What every format's profiler gives: the steps of one inference, in the order that they ran."""

import time
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from toolkit_export.base.records import Record

_WARM_UP = 2
_FEWEST, _MOST = 5, 200  # inferences; a profiler keeps every event of each

# A conversion enters or leaves int8. "int8 weights" are multiplied with a float tensor.
Computing = Literal["int8", "int8 weights", "float16", "float32", "conversion"]


class Step(Record):
    operator: int  # the position in the file of the one that it computes, or serves
    kind: str  # of that operator, in the format's own words
    computing: Computing
    ms: float | None  # None where it could not be run
    unit: str = ""  # what computes it, where the runtime has a choice
    accelerated: bool = True  # False where the runtime's accelerator left it to another unit
    module: str = ""
    line: str = ""


def inferences(seconds: float) -> Iterator[int]:
    """Counts those to profile."""
    end = time.perf_counter() + seconds
    for number in range(_WARM_UP + _MOST):
        if number >= _WARM_UP + _FEWEST and time.perf_counter() > end:
            return
        yield number


def typical_ms(microseconds: Sequence[Sequence[int]]) -> list[float]:
    """From (inferences, steps), the mean of each step's middle half, which no pause moves."""
    ordered = np.sort(microseconds[_WARM_UP:], axis=0)
    quarter = len(ordered) // 4
    means: list[float] = (ordered[quarter:-quarter].mean(axis=0) / 1000).tolist()
    return means
