"""A TFLite file on the CPU, through the `Interpreter` API of LiteRT or of its forerunner."""

from pathlib import Path

import numpy as np

from toolkit_export.base.batches import Named
from toolkit_export.formats.runner import Runner

try:
    from ai_edge_litert import __version__, interpreter

    _RUNTIME = f"LiteRT {__version__}"
except ModuleNotFoundError:  # the tflite-2.14 lane's environment
    from tflite_runtime import __version__, interpreter

    _RUNTIME = f"TensorFlow Lite {__version__}"


class TFLiteRunner(Runner):
    runtime = _RUNTIME

    def __init__(self, path: Path, threads: int = 1) -> None:
        self._interpreter = interpreter.Interpreter(
            model_content=path.read_bytes(), num_threads=threads
        )
        # The signature's own call resizes and allocates every time, which would count as latency.
        signature = self._interpreter.get_signature_runner()
        inputs = signature.get_input_details()
        self._inputs = {name: t["index"] for name, t in inputs.items()}
        self._integers = {name for name, t in inputs.items() if t["dtype"] == np.int32}
        self._outputs = {name: t["index"] for name, t in signature.get_output_details().items()}
        del signature  # the interpreter refuses to run while anything else refers to its tensors
        self._interpreter.allocate_tensors()

    def run_one(self, case: Named) -> Named:
        case = self._typed(case)
        for name, index in self._inputs.items():
            self._interpreter.set_tensor(index, case[name][None])
        self._interpreter.invoke()
        return {name: self._interpreter.get_tensor(i)[0] for name, i in self._outputs.items()}
