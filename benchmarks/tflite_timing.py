"""Interleaved timing on one thread, and a TFLite file's call to time."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

Key = TypeVar("Key")
Call = Callable[[], object]

_BURST = 5  # calls in a row; the first only warms the caches


def interleaved(
    calls: Mapping[Key, Call], rounds: int, clock: Callable[[], int] = time.perf_counter_ns
) -> dict[Key, float]:
    """Each call's median in microseconds. They take turns, so noise falls on all alike."""
    samples: dict[Key, list[int]] = {key: [] for key in calls}
    for _ in range(rounds):
        for key, call in calls.items():
            call()
            for _ in range(_BURST - 1):
                start = clock()
                call()
                samples[key].append(clock() - start)
    return {key: float(np.median(times)) / 1000 for key, times in samples.items()}


def inference(content: bytes, picture: NDArray[np.float32]) -> Call:
    """LiteRT's `invoke`, with the input already in place."""
    interpreter = Interpreter(model_content=content, num_threads=1)
    interpreter.allocate_tensors()
    (port,) = interpreter.get_input_details()
    interpreter.set_tensor(port["index"], picture.astype(port["dtype"]))
    call: Call = interpreter.invoke
    return call
