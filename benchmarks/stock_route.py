"""The stock routes: each maker's converter and int8 recipes, with nothing added.

Each gives its files by name. The one called `float32` is what speed is measured against.
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from toolkit_export.base.batches import Array
from toolkit_export.run.runners.host import open_runner


def tflite(module: nn.Module, calibration: Array, folder: Path) -> dict[str, Path]:
    import litert_torch
    from ai_edge_quantizer import quantizer, recipe

    exact, path = folder / "float32.tflite", folder / "int8.tflite"
    litert_torch.convert(module, (torch.tensor(calibration[:1]),)).export(str(exact))
    tool = quantizer.Quantizer(str(exact), recipe.static_wi8_ai8())
    ranges = tool.calibrate({"serving_default": [{"args_0": x[None]} for x in calibration]})
    path.write_bytes(tool.quantize(ranges).quantized_model)
    return {"float32": exact, "stock": path}


def onnx(module: nn.Module, calibration: Array, folder: Path) -> dict[str, Path]:
    """ONNX Runtime's recipe by channel, with each of its calibrations, and NNCF's."""
    import nncf
    from onnx import load, save
    from onnxruntime import quantization

    feeds = [{"x": x[None]} for x in calibration]

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        def __init__(self) -> None:
            self.feeds = iter(feeds)

        def get_next(self) -> dict[str, Array] | None:
            return next(self.feeds, None)

    methods = "MinMax", "Entropy", "Percentile"
    files = {name: folder / f"{name}.onnx" for name in ("float32", *methods, "NNCF")}
    program = torch.onnx.export(module, (torch.tensor(calibration[:1]),), input_names=["x"])
    assert program
    program.save(files["float32"], external_data=False)
    for method in methods:
        quantization.quantize_static(
            files["float32"],
            files[method],
            Reader(),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            calibrate_method=quantization.CalibrationMethod[method],
        )
    mixed = nncf.QuantizationPreset.MIXED
    save(nncf.quantize(load(files["float32"]), nncf.Dataset(feeds), preset=mixed), files["NNCF"])
    return files


def coreml(module: nn.Module, calibration: Array, folder: Path) -> dict[str, Path]:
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
    return {"stock": path}


def scores(path: Path, pictures: Array) -> Array:
    """A stock file's one output. The TFLite recipe makes its input and output int8 too."""
    from ai_edge_litert.interpreter import Interpreter

    if path.name != "int8.tflite":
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
