"""The stock route: each maker's converter and default int8 recipe, with nothing added."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from toolkit_export.base.batches import Array
from toolkit_export.run.runners.host import open_runner


def tflite(module: nn.Module, calibration: Array, folder: Path) -> Path:
    """Leaves `float32.tflite` beside the int8 file."""
    import litert_torch
    from ai_edge_quantizer import quantizer, recipe

    path = folder / "int8.tflite"
    converted = litert_torch.convert(module, (torch.tensor(calibration[:1]),))
    converted.export(str(folder / "float32.tflite"))
    tool = quantizer.Quantizer(str(folder / "float32.tflite"), recipe.static_wi8_ai8())
    ranges = tool.calibrate({"serving_default": [{"args_0": x[None]} for x in calibration]})
    path.write_bytes(tool.quantize(ranges).quantized_model)
    return path


def onnx(module: nn.Module, calibration: Array, folder: Path) -> Path:
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        feeds = iter([{"x": x[None]} for x in calibration])

        def get_next(self) -> dict[str, Array] | None:
            return next(self.feeds, None)

    path, example = folder / "int8.onnx", torch.tensor(calibration[:1])
    program = torch.onnx.export(module, (example,), input_names=["x"])
    assert program
    quantization.quantize_static(program.model_proto, path, Reader())
    return path


def coreml(module: nn.Module, calibration: Array, folder: Path) -> Path:
    """8-bit weights. Its recipe for activations needs macOS."""
    import coremltools as ct
    from coremltools.optimize import coreml as optimize

    path, example = folder / "int8.mlpackage", torch.tensor(calibration[:1])
    model = ct.convert(
        torch.jit.trace(module, example, check_trace=False),
        inputs=[ct.TensorType("x", example.shape)],
        skip_model_load=True,
    )
    config = optimize.OptimizationConfig(global_config=optimize.OpLinearQuantizerConfig())
    optimize.linear_quantize_weights(model, config).save(str(path))
    return path


def scores(path: Path, pictures: Array) -> Array:
    """A stock file's one output. The TFLite recipe makes its input and output int8 too."""
    from ai_edge_litert.interpreter import Interpreter

    if path.suffix != ".tflite":
        (output,) = open_runner(path)(pictures).values()
        return output
    interpreter = Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    (port,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    scale, zero = port["quantization"]
    levels = np.round(pictures / scale + zero).clip(-128, 127).astype(np.int8)
    outputs = []
    for picture in levels:
        interpreter.set_tensor(port["index"], picture[None])
        interpreter.invoke()
        outputs.append(interpreter.get_tensor(result["index"])[0])
    return np.array(outputs)
