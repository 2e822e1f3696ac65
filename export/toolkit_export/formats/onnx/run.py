"""An ONNX file on the CPU, in ONNX Runtime."""

from pathlib import Path
from typing import Any

import onnxruntime

from toolkit_export.base.batches import Named
from toolkit_export.formats.runner import Runner


class OnnxRunner(Runner):
    runtime = f"ONNX Runtime {onnxruntime.__version__}"

    def __init__(self, path: Path, threads: int = 1, options: Any = None) -> None:
        options = options or onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(
            self._model(path), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = {tensor.name: tensor for tensor in self.session.get_inputs()}
        self._integers = {k for k, tensor in self._inputs.items() if tensor.type == "tensor(int32)"}
        self._outputs = [tensor.name for tensor in self.session.get_outputs()]

    def _model(self, path: Path) -> bytes:
        return path.read_bytes()

    def run_one(self, case: Named) -> Named:
        case = self._typed(case)
        feed = {name: case[name][None] for name in self._inputs}
        values = self.session.run(self._outputs, feed)
        return {name: value[0] for name, value in zip(self._outputs, values, strict=True)}
