"""Rewrites an ML Program in fewer bytes, with every operation and value unchanged.

coremltools gives each stride, axis and bound an operation of its own, and spells a module path
three times in each, which outweighs a small network's weights. The forms used here, parameters
given in place and operations without a `name`, are those that Chromium's WebNN hands to Core ML.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any

import coremltools as ct

_MIL = ct.proto.MIL_pb2
_FLOATS = _MIL.FLOAT16, _MIL.FLOAT32


def pack(model: Any) -> Any:
    """The same model. Only its input and outputs keep their names."""
    spec = model.get_spec()
    function = spec.mlProgram.functions["main"]
    block = function.block_specializations[function.opset]
    if any(op.blocks for op in block.operations):  # a loop or branch has names of its own
        return model
    ports = {*block.outputs, *(port.name for port in function.inputs)}
    _fold_constants(block, ports)
    _shorten_names(block, ports)
    return ct.models.MLModel(spec, weights_dir=model.weights_dir, skip_model_load=True)


def _bindings(block: Any) -> Iterator[Any]:
    for op in block.operations:
        for argument in op.inputs.values():
            yield from (binding for binding in argument.arguments if binding.HasField("name"))


def _fold_constants(block: Any, ports: set[str]) -> None:
    """Parameters move into the operations that read them, and equal tensors become one."""
    folded: dict[str, Any] = {}
    first_with: dict[bytes, str] = {}
    for op in block.operations:
        if op.type != "const" or (name := op.outputs[0].name) in ports:
            continue
        value = op.attributes["val"]
        if _is_parameter(value):
            folded[name] = _MIL.Argument.Binding(value=value)
        elif (first := first_with.setdefault(value.SerializeToString(), name)) != name:
            folded[name] = _MIL.Argument.Binding(name=first)
    for binding in _bindings(block):
        if binding.name in folded:
            binding.CopyFrom(folded[binding.name])
    for index, op in reversed([*enumerate(block.operations)]):
        if op.type == "const" and op.outputs[0].name in folded:
            del block.operations[index]


def _is_parameter(value: Any) -> bool:
    """A scalar, or a short list of whole numbers or flags. Not a weight or a bias."""
    kind = value.type.tensorType
    if not value.immediateValue.HasField("tensor"):
        return False
    short_list = kind.rank == 1 and kind.dimensions[0].constant.size <= 10
    return kind.rank == 0 or (short_list and kind.dataType not in _FLOATS)


def _shorten_names(block: Any, ports: set[str]) -> None:
    unused = (name for number in count() if (name := f"v{number}") not in ports)
    short = {name: name for name in ports}
    for op in block.operations:
        for output in op.outputs:
            if output.name not in ports:
                short[output.name] = next(unused)
            output.name = short[output.name]
        if op.type.startswith("const"):
            op.attributes["name"].immediateValue.tensor.strings.values[0] = op.outputs[0].name
        else:
            del op.attributes["name"]
    for binding in _bindings(block):
        binding.name = short[binding.name]
