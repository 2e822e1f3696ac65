"""A TFLite file through LiteRT's `CompiledModel`, which reaches the GPU and half precision."""

import math
from pathlib import Path
from typing import Any, Literal

import numpy as np
from ai_edge_litert import __version__
from ai_edge_litert import compiled_model as litert

from toolkit_export.base.batches import Named
from toolkit_export.formats.runner import Runner

# XNNPACK's flags replace its defaults, so the two for 8-bit kernels (1, 2) stay beside half (4).
_XNNPACK_HALF_PRECISION = 1 | 2 | 4


class _CompiledRunner(Runner):
    runtime = f"LiteRT {__version__}"

    def __init__(self, path: Path, options: Any) -> None:
        self._model = litert.CompiledModel.from_buffer(path.read_bytes(), options=options)
        ((self._key, signature),) = self._model.get_signature_list().items()
        self._details = self._model.get_output_tensor_details(self._key)
        inputs = self._model.get_input_tensor_details(self._key)
        self._integers = {name for name, t in inputs.items() if np.dtype(t["dtype"]) == np.int32}
        self._inputs = {
            name: self._model.create_input_buffer_by_name(self._key, name)
            for name in signature["inputs"]
        }
        self._outputs = {
            name: self._model.create_output_buffer_by_name(self._key, name)
            for name in signature["outputs"]
        }

    def run_one(self, case: Named) -> Named:
        case = self._typed(case)
        for name, buffer in self._inputs.items():
            buffer.write(case[name])
        self._model.run_by_name(self._key, self._inputs, self._outputs)
        return {name: self._read(name) for name in self._outputs}

    def _read(self, name: str) -> Any:
        shape, dtype = self._details[name]["shape"][1:], np.dtype(self._details[name]["dtype"])
        return self._outputs[name].read(math.prod(shape), dtype.type).reshape(shape)


class HalfPrecisionCpuRunner(_CompiledRunner):
    """Asks for half-precision arithmetic. A CPU without it silently computes in float32."""

    arithmetic = "float16"

    def __init__(self, path: Path, threads: int = 1) -> None:
        cpu = litert.CpuOptions(num_threads=threads, xnnpack_flags=_XNNPACK_HALF_PRECISION)
        super().__init__(path, litert.Options(litert.HardwareAccelerator.CPU, cpu_options=cpu))


class GpuRunner(_CompiledRunner):
    """The whole graph on the GPU accelerator, with no CPU to fall back on."""

    def __init__(self, path: Path, arithmetic: Literal["float32", "float16"]) -> None:
        self.arithmetic = arithmetic
        gpu = litert.GpuOptions(enforce_f32=arithmetic == "float32")
        super().__init__(path, litert.Options(litert.HardwareAccelerator.GPU, gpu_options=gpu))
        if not self._model.is_fully_accelerated():
            raise RuntimeError("some operations stayed on the CPU")
