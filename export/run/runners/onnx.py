"""An ONNX file on the CPU, in ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from export.run.runners.base import Outputs, Runner


class OnnxRunner(Runner):
    runtime = f"ONNX Runtime {onnxruntime.__version__}"

    def __init__(self, path: Path, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(
            self._model(path), options, providers=["CPUExecutionProvider"]
        )
        (self._input,) = (tensor.name for tensor in self._session.get_inputs())
        self._outputs = [tensor.name for tensor in self._session.get_outputs()]

    def _model(self, path: Path) -> bytes:
        return path.read_bytes()

    def run_one(self, case: NDArray[Any]) -> Outputs:
        feed = {self._input: np.asarray(case[None], dtype=np.float32)}
        values = self._session.run(self._outputs, feed)
        return {name: value[0] for name, value in zip(self._outputs, values, strict=True)}
