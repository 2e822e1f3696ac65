"""Opens a `torch.export` file as a module with the submodules that it was written with."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.export.passes import move_to_device_pass
from torch.utils import _pytree as pytree

from toolkit_export.base.errors import InputError
from toolkit_export.base.files import checksum
from toolkit_export.base.silence import silenced
from toolkit_export.networks.network import Network, users_code

_ADVICE = "Save it with `torch.export.save(torch.export.export(model.eval(), (example,)), path)`."
_OTHER_FLOATS = torch.bfloat16, torch.float16, torch.float64


def load_program(path: Path) -> Network:
    if not _is_archive(path):
        raise InputError(f"{path} is cut off, or is not a torch.export file. {_ADVICE}")
    with users_code(f"Loading {path} in PyTorch {torch.__version__}", _ADVICE), silenced():
        with path.open("rb") as file:
            program = move_to_device_pass(torch.export.load(file), "cpu")
        return replace(_network(program, str(path)), name=path.stem, sha256=checksum(path))


def is_programs_module(module: nn.Module) -> bool:
    """`ExportedProgram.module()` gives one, whose own `eval` only raises."""
    return isinstance(module, torch.fx.GraphModule) and "eval" in vars(module)


def from_programs_module(module: Any, name: str) -> Network:
    """It is captured again, since it has its submodules' names only in its graph."""
    with users_code(f"Reading the graph of {name}", _ADVICE), silenced():
        values = (node.meta["val"] for node in module.graph.find_nodes(op="placeholder"))
        examples = tuple(torch.zeros([*map(int, x.shape)], dtype=x.dtype) for x in values)
        return _network(torch.export.export(module, examples), name)


def _network(program: torch.export.ExportedProgram, name: str) -> Network:
    names = tuple(map(str, program.graph_signature.user_inputs))
    values = {node.name: node.meta.get("val") for node in program.graph.nodes}
    examples = [values.get(each) for each in names]
    _require_plain_inputs(name, program, examples)
    for node in list(program.graph.nodes):
        _prepare(name, node)
    # Real submodules keep the user's names for the converters, and so for the diagnosis.
    module = torch.export.unflatten(program).float().eval()
    module.check_input_constraints = False  # `prepare` names a wrong size more plainly
    for part in module.modules():  # tensors that are neither parameters nor buffers
        for key, value in vars(part).items():
            if isinstance(value, torch.Tensor) and value.dtype in _OTHER_FLOATS:
                vars(part)[key] = value.float()
    sizes = [tuple(example.shape[1:]) for example in examples if example is not None]
    return Network(
        module,
        name,
        names,
        shapes=tuple(tuple(map(int, shape)) for shape in sizes),
        fixed=all(isinstance(size, int) for shape in sizes for size in shape),
    )


def _is_archive(path: Path) -> bool:
    """`torch.save` and TorchScript write zip files too."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = {name.rpartition("/")[2] for name in archive.namelist()}
    except zipfile.BadZipFile:
        return False
    return bool(names & {"archive_format", "serialized_exported_program.json"})


def _require_plain_inputs(name: str, program: Any, examples: list[Any]) -> None:
    tensors = all(isinstance(x, torch.Tensor) for x in examples)
    positional = pytree.tree_structure(((0,) * len(examples), {}))
    if not tensors or program.call_spec.in_spec != positional:
        raise InputError(
            f"{name} takes an input that is not a tensor, or takes it by keyword or in a "
            "list. Export a module whose positional arguments are all tensors."
        )
    for example in examples:
        batch = example.shape[0] if example.ndim > 1 else 0
        if isinstance(batch, int) and batch != 1:
            raise InputError(
                f"{name} takes an input of shape {tuple(example.shape)}, and a phone runs one "
                "case at a time. Export it with a first axis of length 1."
            )


def _prepare(name: str, node: Any) -> None:
    """Move an operation to float32, and refuse one that was traced in training mode."""
    if node.target is torch.ops.aten._assert_tensor_metadata.default:
        node.graph.erase_node(node)
        return
    if _updates_statistics(node):
        raise InputError(f"{name} was exported in training mode. {_ADVICE}")
    node.args, node.kwargs = torch.fx.node.map_aggregate(
        (node.args, node.kwargs), lambda value: torch.float32 if value in _OTHER_FLOATS else value
    )


def _updates_statistics(node: Any) -> bool:
    """A batch norm in training mode, under any of the names that decomposing gives it."""
    schema = getattr(node.target, "_schema", None)
    if schema is None or "batch_norm" not in schema.name:
        return False
    given = dict(zip((argument.name for argument in schema.arguments), node.args, strict=False))
    return bool(given.get("running_mean") and given.get("training"))
