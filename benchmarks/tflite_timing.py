"""Interleaved timing on one thread, of whole TFLite files and of each op in one."""

import copy
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools import flatbuffer_utils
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
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], picture)
    call: Call = interpreter.invoke
    return call


def by_kind(content: bytes) -> dict[str, float]:
    """Microseconds of the thread's time for each kind of op, with every op run alone, on zeros.

    Padding is left out, since the runtime fuses it into the convolution that follows.
    """
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
    graph, totals = model.subgraphs[0], defaultdict[str, float](float)
    widening = {}  # by output, the ops that turn stored weights into float32 as the file loads
    for op in graph.operators:
        name = flatbuffer_utils.opcode_to_name(model, op.opcodeIndex)
        first = graph.tensors[op.inputs[0]]
        if name == "DEQUANTIZE" and model.buffers[first.buffer].data is not None:
            widening[op.outputs[0]] = op
        elif name != "PAD":
            ops = [*(widening[index] for index in op.inputs if index in widening), op]
            interpreter = Interpreter(model_content=_alone(model, ops), num_threads=1)
            interpreter.allocate_tensors()
            for port in interpreter.get_input_details():
                interpreter.set_tensor(port["index"], np.zeros(port["shape"], port["dtype"]))
            kind = f"{flatbuffer_utils.type_to_name(first.type).lower()} {name}"
            totals[kind] += interleaved({0: interpreter.invoke}, 3, time.thread_time_ns)[0]
    return dict(sorted(totals.items(), key=lambda item: -item[1]))


def _alone(whole: Any, ops: list[Any]) -> bytes:
    model, graph = copy.copy(whole), copy.copy(whole.subgraphs[0])
    used = sorted({index for op in ops for index in (*op.inputs, *op.outputs)} - {-1})
    place = {index: position for position, index in enumerate(used)} | {-1: -1}
    graph.tensors = [copy.copy(graph.tensors[index]) for index in used]
    model.buffers = [whole.buffers[0], *(whole.buffers[t.buffer] for t in graph.tensors)]
    for position, tensor in enumerate(graph.tensors):
        tensor.buffer = position + 1
    graph.operators = [copy.copy(op) for op in ops]
    for op in graph.operators:
        op.inputs, op.outputs = [place[i] for i in op.inputs], [place[i] for i in op.outputs]
    written = {index for op in graph.operators for index in op.outputs}
    unwritten = sorted(set(range(len(used))) - written)
    graph.inputs = [index for index in unwritten if model.buffers[index + 1].data is None]
    graph.outputs = graph.operators[-1].outputs
    model.subgraphs, model.signatureDefs, model.metadata = [graph], [], []
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))
