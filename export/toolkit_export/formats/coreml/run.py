"""A Core ML package in Apple's runtime, which exists only on macOS."""

import platform
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
from PIL import Image

from toolkit_export.base.batches import Named
from toolkit_export.base.errors import UnavailableError
from toolkit_export.formats.coreml.program import contract_name, integer_inputs
from toolkit_export.formats.runner import Runner

# Core ML lets go of an input array about a second after a prediction, on a thread without Python's
# lock. Freeing the array there corrupts the heap (apple/coremltools#2827). So each input has one
# array, which stays here even when the runner is gone. Images are not affected: they are copied.
_INPUT_ARRAYS: list[Named] = []


class CoreMLRunner(Runner):
    def __init__(self, path: Path, compute_units: str) -> None:
        self._units = ct.ComputeUnit[compute_units]
        self._model = ct.models.MLModel(str(path), compute_units=self._units)
        _require_compiled(self._model)
        spec = self._model.get_spec()
        self._inputs = {i.name: i.type.HasField("imageType") for i in spec.description.input}
        self._integers = integer_inputs(spec)
        shapes = {
            contract_name(i.name): i.type.multiArrayType.shape for i in spec.description.input
        }
        zeros = self._typed({name: np.zeros(shape) for name, shape in shapes.items()})
        self._arrays = {name: zeros[contract_name(name)] for name in self._inputs}
        _INPUT_ARRAYS.append(self._arrays)
        function = spec.mlProgram.functions["main"]
        half = any(
            output.type.tensorType.dataType == ct.proto.MIL_pb2.FLOAT16
            for op in function.block_specializations[function.opset].operations
            for output in op.outputs
        )
        # An ML Program is typed: no compute unit runs a tensor coarser than it is declared.
        self.arithmetic = "float16" if half else "float32"
        self.runtime = f"Core ML on macOS {platform.mac_ver()[0]}"

    def run_one(self, case: Named) -> Named:
        feed: dict[str, Any] = dict(self._arrays)
        case = self._typed(case)
        for name, is_image in self._inputs.items():
            if is_image:
                feed[name] = Image.fromarray(case[contract_name(name)].astype(np.uint8))
            else:
                feed[name][0] = case[contract_name(name)]
        return {contract_name(name): y[0] for name, y in self._model.predict(feed).items()}

    def placement(self) -> dict[str, str]:
        return {f"{name} ({kind})": unit for name, kind, unit, _ in self.planned()}

    def planned(self) -> Iterator[tuple[str, str, str, float]]:
        """Each operation's result, kind, compute unit and share of the work, from macOS 14.4."""
        if tuple(map(int, platform.mac_ver()[0].split("."))) < (14, 4):
            return
        plan = ct.models.compute_plan.MLComputePlan.load_from_path(
            self._model.get_compiled_model_path(), compute_units=self._units
        )
        for op in plan.model_structure.program.functions["main"].block.operations:
            usage = plan.get_compute_device_usage_for_mlprogram_operation(op)
            if usage is not None:  # constants run nowhere
                unit = type(usage.preferred_compute_device).__name__
                unit = unit.removeprefix("ML").removesuffix("ComputeDevice")
                cost = plan.get_estimated_cost_for_mlprogram_operation(op)
                yield op.outputs[0].name, op.operator_name, unit, cost.weight if cost else 0.0


def _require_compiled(model: Any) -> None:
    """`MLModel` only warns of a package that it cannot load, and raises at the first prediction."""
    if model._framework_error is not None:
        raise model._framework_error
    if model.__proxy__ is None:
        needs = ct.target(model.get_spec().specificationVersion).name.replace("iOS", "iOS ")
        raise UnavailableError(
            f"Core ML cannot be used for this package here: either this macOS is older than "
            f"{needs}, or coremltools was installed without its native library."
        )
