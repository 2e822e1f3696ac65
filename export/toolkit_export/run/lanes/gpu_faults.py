"""Finds the operator that the GPU refuses or computes wrongly, by running ever shorter files."""

import bisect
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from ai_edge_litert.tools import flatbuffer_utils

from toolkit_export.base.batches import Named
from toolkit_export.base.files import scratch_folder
from toolkit_export.base.places import Places
from toolkit_export.formats.tflite.cutting import beginning
from toolkit_export.run.runners.host import RuntimeRefusal, open_runner

_PLAINLY_WRONG = 0.1  # relative error; rounding alone stays below it
_SAME = 1e-4
_MOST_LISTED = 3


class Suspect:
    """A TFLite file that failed. `on_gpu` runs any file there, on the case that showed it."""

    def __init__(
        self, path: Path, places: Places, case: Named, on_gpu: Callable[[Path], Named]
    ) -> None:
        self._model = flatbuffer_utils.read_model_from_bytearray(bytearray(path.read_bytes()))
        graph = self._model.subgraphs[self._model.signatureDefs[0].subgraphIndex]
        self._kinds = [
            flatbuffer_utils.opcode_to_name(self._model, op.opcodeIndex) for op in graph.operators
        ]
        self._places, self._case, self._on_gpu = places, case, on_gpu
        self._error = cache(self._error_after)

    def refused(self, reasons: str) -> list[str]:
        """The runtime names only kinds of operator. Of a common kind, the first is sought."""
        found = []
        for kind in dict.fromkeys(self._kinds):
            numbers = [n for n, its in enumerate(self._kinds) if its == kind]
            if f" {kind}:" not in f" {reasons}":
                continue
            if len(numbers) <= _MOST_LISTED:
                found.append(f"Refused: {' or '.join(map(self._name, numbers))}")
            else:
                first = bisect.bisect(numbers, False, key=partial(self._refuses, kind))
                found += [f"The first refused: {self._name(n)}" for n in numbers[first:][:1]]
        return found

    def miscomputed(self) -> list[str]:
        """Nothing, if the GPU agrees with the CPU: then the file itself is wrong."""
        last = len(self._kinds) - 1
        try:
            if self._error(last) < _SAME:
                return []
            limit = min(self._error(last) / 2, _PLAINLY_WRONG)
            first = bisect.bisect(range(last), False, key=lambda n: self._error(n) >= limit)
            before, after = self._error(first - 1) if first else 0, self._error(first)
        except RuntimeRefusal:
            return ["The operator could not be found, since the GPU refuses parts of the file"]
        result = "not finite" if after == np.inf else f"{after:.2%} away"
        return [
            f"The GPU leaves the CPU's values at {self._name(first)}: before it they are "
            f"{before:.2%} away, and after it {result}"
        ]

    def _name(self, number: int) -> str:
        place = f" in {self._places[number]}" if number in self._places else ""
        return f"{self._kinds[number]} (operator {number}){place}"

    def _refuses(self, kind: str, last: int) -> bool:
        try:
            self._error(last)
        except RuntimeRefusal as refusal:
            return f" {kind}:" in str(refusal)
        return False

    def _error_after(self, last: int) -> float:
        """The largest relative error among the tensors that later operators would read."""
        with scratch_folder() as folder:
            path = folder / "beginning.tflite"
            path.write_bytes(beginning(self._model, last))
            gpu, cpu = self._on_gpu(path), open_runner(path).run_one(self._case)
        errors = [0.0]
        for name, values in cpu.items():
            wanted, given = (np.asarray(v, np.float64).ravel() for v in (values, gpu[name]))
            finite = np.isfinite(wanted)  # a mask may well hold infinity
            distance = np.linalg.norm(given[finite] - wanted[finite])
            errors.append(float(distance / (np.linalg.norm(wanted[finite]) or 1)))
        return float(np.nan_to_num(np.max(errors), nan=np.inf, posinf=np.inf))
