"""Brings the captured graph to the operations and the form that coremltools reads."""

import json
from collections.abc import Container, Sequence
from typing import Any

import torch
from coremltools import PassPipeline
from coremltools.converters.mil.frontend.torch.torch_op_registry import _TORCH_OPS_REGISTRY
from coremltools.converters.mil.frontend.torch.utils import sanitize_op_kind
from coremltools.converters.mil.mil.scope import ScopeSource
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from toolkit_export.formats.coreml.rewrites import RULES
from toolkit_export.graph.exported import rewritten
from toolkit_export.graph.modules import Chain, chain_of, paths_of

aten = torch.ops.aten

# coremltools has these, but fails on some of their arguments.
_MISTAKEN = {"clamp_max", "clamp_min", "where.scalarself"}


def lowered(program: ExportedProgram, images: Sequence[bool]) -> ExportedProgram:
    """It takes each input that is an image as Core ML hands it over: (1, 3, height, width)."""
    module = rewritten(_decomposed(program, but=RULES), RULES)
    graph, examples = module.graph, []
    # All that still works in place is a last write into an input or a buffer, which nothing reads.
    for write in graph.find_nodes(op="call_function", target=aten.copy_.default):
        write.replace_all_uses_with(write.args[1])
        graph.erase_node(write)
    inputs = graph.find_nodes(op="placeholder")
    for node, is_image in zip(inputs, images, strict=True):
        shape = node.meta["val"].shape
        if is_image:
            shape, readers = (1, 3, *shape[1:3]), [*node.users]
            with graph.inserting_after(inputs[-1]):
                interleaved = graph.call_function(aten.permute.default, (node, [0, 2, 3, 1]))
            for reader in readers:
                reader.replace_input_with(node, interleaved)
        examples.append(torch.zeros(shape, dtype=node.meta["val"].dtype))
    _separate_outputs(graph)
    planar = torch.fx.GraphModule(module, graph)  # without the check of the inputs' shapes
    program = _decomposed(torch.export.export(planar, tuple(examples)))
    _avoid_words(program)
    for node in program.graph.nodes:
        if isinstance(node.target, torch._ops.OpOverload):
            _spell_out(node)
        # Of all that a node knows, coremltools hands on only its stack trace.
        node.stack_trace = f"{json.dumps(paths_of(node))}\n{node.stack_trace}"
    return program


def passes() -> PassPipeline:
    """coremltools' usual optimizations, less one that fails."""
    pipeline = PassPipeline.DEFAULT
    # It raises an IndexError when a number is added to a linear layer that has one output.
    pipeline.remove_passes({"common::fuse_linear_bias"})
    return pipeline


def provenance_of(op: Any) -> tuple[list[str], str]:
    """Of an operation of the converted program: its modules' paths, and its stack trace."""
    (trace,) = op.scopes.get(ScopeSource.EXIR_STACK_TRACE, [None])
    paths, _, stack = (trace or "[]").partition("\n")
    return json.loads(paths), stack


def modules_of(op: Any) -> Chain:
    return chain_of(provenance_of(op)[0])


def _decomposed(program: ExportedProgram, but: Container[str] = ()) -> ExportedProgram:
    """Nothing works in place, and what coremltools lacks is in PyTorch's core operations."""
    table: Any = torch.export.default_decompositions().materialize()
    known = _TORCH_OPS_REGISTRY.name_to_func_mapping.keys() - _MISTAKEN
    lacking = {
        op: rule
        for op, rule in table.items()
        if sanitize_op_kind(op.name()) not in known and op.__name__.split(".")[0] not in but
    }
    decomposed: ExportedProgram = program.run_decompositions(lacking)
    return decomposed


def _spell_out(node: Any) -> None:
    """The graph leaves out arguments that have their defaults, and coremltools counts on many."""
    node.target = aten.clone.default if node.target is aten.alias.default else node.target
    for argument in node.target._schema.arguments[len(node.args) :]:
        if argument.kwarg_only or argument.name in node.kwargs:
            break
        node.args += (argument.default_value,)


def _avoid_words(program: ExportedProgram) -> None:
    """coremltools takes an argument such as "tanh" for the result of the node of that name."""
    arguments = pytree.tree_leaves([(node.args, node.kwargs) for node in program.graph.nodes])
    words = {argument for argument in arguments if isinstance(argument, str)}
    for node in program.graph.nodes:
        if (name := node.name) in words:
            node._rename(f"{name}_result")
            program.graph_signature.replace_all_uses(name, node.name)


def _separate_outputs(graph: Any) -> None:
    """coremltools merges outputs that are one tensor, even through a `clone`."""
    end, outputs = graph.output_node(), []
    for node in end.args[0]:
        with graph.inserting_before(end):
            shared = node.op == "placeholder" or node in outputs
            outputs.append(graph.call_function(aten.mul.Tensor, (node, 1)) if shared else node)
    end.args = (tuple(outputs),)
