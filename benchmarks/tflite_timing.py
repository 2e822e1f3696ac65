"""Interleaved timing on one thread, of whole TFLite files and of each op in one."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools import flatbuffer_utils
from numpy.typing import NDArray

Key = TypeVar("Key")
Call = Callable[[], object]

_BURST = 5  # calls in a row; the first only warms the caches


def interleaved(calls: Mapping[Key, Call], rounds: int) -> dict[Key, float]:
    """Each call's median in microseconds. They take turns, so noise falls on all alike."""
    samples: dict[Key, list[int]] = {key: [] for key in calls}
    for _ in range(rounds):
        for key, call in calls.items():
            call()
            for _ in range(_BURST - 1):
                start = time.perf_counter_ns()
                call()
                samples[key].append(time.perf_counter_ns() - start)
    return {key: float(np.median(times)) / 1000 for key, times in samples.items()}


def inference(content: bytes, picture: NDArray[np.float32]) -> Call:
    """LiteRT's `invoke`, with the input already in place."""
    interpreter = Interpreter(model_content=content, num_threads=1)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], picture)
    call: Call = interpreter.invoke
    return call


def profile(content: bytes, picture: NDArray[np.float32], ops: int) -> list[tuple[str, float]]:
    """The microseconds that each of the first ops adds, found by cutting the graph after it."""
    calls = {}
    for count in range(1, ops + 1):
        model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
        graph = model.subgraphs[0]
        graph.operators = graph.operators[:count]
        last = graph.operators[-1]
        graph.outputs, model.signatureDefs = last.outputs, []
        shape = "x".join(map(str, graph.tensors[last.outputs[0]].shape[1:]))
        name = f"{count} {flatbuffer_utils.opcode_to_name(model, last.opcodeIndex)} to {shape}"
        calls[name] = inference(bytes(flatbuffer_utils.convert_object_to_bytearray(model)), picture)
    totals = interleaved(calls, rounds=200)
    return list(zip(totals, np.diff([0, *totals.values()]).tolist(), strict=True))
