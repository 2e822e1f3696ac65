"""An ONNX file's time by node.

ONNX Runtime profiles the graph that it has optimized. That keeps many of the file's names, inside
longer ones, and they lead back to the file's nodes.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import onnxruntime

from toolkit_export.base.batches import Named
from toolkit_export.base.files import scratch_folder
from toolkit_export.formats import Driver
from toolkit_export.formats.onnx.run import OnnxRunner
from toolkit_export.formats.steps import Computing, Step, inferences, typical_ms

_ADDED = re.compile(r"^(fused |InsertedPrecisionFreeCast_)+|(_token_\d+|_nchwc|_bn|_mul|/.*)+$")
_PRODUCT = re.compile("Conv|Gemm|MatMul")
_WITH_GRAPHS = "If", "Loop", "Scan"
_TYPES: dict[str, Computing] = {"uint8": "int8", "int8": "int8", "float16": "float16"}


def steps(path: Path, driver: Driver, case: Named, seconds: float) -> list[Step]:
    with scratch_folder() as folder:
        options = onnxruntime.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, str(folder / "events")
        options.optimized_model_filepath = str(folder / "optimized.onnx")
        runner = OnnxRunner(path, int(driver.options["threads"]), options)
        count = sum(len(runner.timed(case)[1]) for _ in inferences(seconds))
        events = json.loads(Path(runner.session.end_profiling()).read_bytes())
        ran = onnx.load(folder / "optimized.onnx").graph.node
    events = _outermost([event for event in events if event["cat"] == "Node"])
    if [event["args"]["op_name"] for event in events] != [node.op_type for node in ran] * count:
        raise RuntimeError("its profiler's events are not those of its optimized graph")
    runs = [events[start : start + len(ran)] for start in range(0, len(events), len(ran))]
    nodes = onnx.load(path).graph.node
    times = typical_ms([[event["dur"] for event in run] for run in runs])
    return [
        Step(operator=n, kind=nodes[n].op_type, computing=_computing(event["args"]), ms=ms)
        for event, ms, n in zip(runs[0], times, _origins(ran, nodes), strict=True)
    ]


def _outermost(events: Sequence[Any]) -> list[Any]:
    """A loop's or a branch's event follows those of the nodes inside it, and covers their time."""
    kept = [events[-1]]
    for event in reversed(events[:-1]):
        if kept[-1]["args"]["op_name"] not in _WITH_GRAPHS or event["ts"] < kept[-1]["ts"]:
            kept.append(event)
    return kept[::-1]


def _origins(ran: Sequence[Any], nodes: Sequence[Any]) -> list[int]:
    """For each node that ran, the file's. One that kept no name serves the node that reads it."""
    makers = {name: number for number, node in enumerate(nodes) for name in node.output}
    known = makers | {node.name: number for number, node in enumerate(nodes) if node.name}
    readers: dict[str, int] = {}
    found = [len(nodes) - 1]
    for node in reversed(ran):
        names = [
            each for name in (node.name, *node.output) for each in (name, _ADDED.sub("", name))
        ]
        candidates = [known[name] for name in names if name in known]
        candidates += [readers[name] for name in node.output if name in readers]
        number = [*candidates, found[-1]][0]
        if nodes[number].op_type == "QuantizeLinear" != node.op_type:
            number = makers.get(nodes[number].input[0], number)
        if _PRODUCT.search(node.op_type):  # it may be named after the activation fused into it
            earlier = _lineage(number, nodes, makers)
            number = next((n for n in earlier if _PRODUCT.search(nodes[n].op_type)), number)
        readers |= dict.fromkeys(node.input, number)
        found.append(number)
    return found[:0:-1]


def _lineage(number: int, nodes: Sequence[Any], makers: Mapping[str, int]) -> Iterator[int]:
    """A node, the maker of its first input, and so on."""
    yield number
    while (name := next(iter(nodes[number].input), "")) in makers:
        yield (number := makers[name])


def _computing(event: dict[str, Any]) -> Computing:
    if event["op_name"] in ("QuantizeLinear", "DequantizeLinear"):
        return "conversion"
    types = [name for tensor in event["input_type_shape"] for name in tensor]
    return _TYPES.get(next(iter(types), ""), "float32")
