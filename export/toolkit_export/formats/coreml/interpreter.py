"""Interprets a Core ML package where Apple's runtime is absent."""

from pathlib import Path
from typing import Any

import coremltools as ct
from coremltools.converters.mil.mil import types

from toolkit_export.base.batches import Named
from toolkit_export.formats.coreml.function import Function
from toolkit_export.formats.coreml.program import contract_name, integer_inputs, load_program
from toolkit_export.formats.runner import Runner


class InterpretedRunner(Runner):
    def __init__(self, path: Path) -> None:
        spec, program = load_program(path)
        self._function = Function(program.functions["main"])
        self._inputs = {i.name: i.type.HasField("imageType") for i in spec.description.input}
        self._integers = integer_inputs(spec)
        self.steps = self._function.steps
        half = any(op.outputs[0].dtype == types.fp16 for op in self.steps)
        self.arithmetic = "float16" if half else "float32"
        self.runtime = f"MIL interpreter on coremltools {ct.__version__}"

    def run_one(self, case: Named) -> Named:
        names = self._function.output_names
        values = self._function(self._feed(case), keep=names)
        return {contract_name(name): values[name][0] for name in names}

    def tensors(self, case: Named) -> dict[str, Any]:
        """Every value that the program holds or computes for one case, by name."""
        return self._function(self._feed(case))

    def _feed(self, case: Named) -> Named:
        case = self._typed(case)
        given = {name: case[contract_name(name)] for name in self._inputs}
        return {
            name: (given[name].transpose(2, 0, 1) if is_image else given[name])[None]
            for name, is_image in self._inputs.items()
        }
