"""Traces a module into TorchScript that coremltools can convert, and converts correctly.

Arithmetic on shapes becomes numbers, since coremltools 9.0 raises a TypeError on it with numpy 2.4.
Operations that it lacks or mistakes are rewritten. Each keeps its module path and its source line.
"""

import re
from typing import Any

import torch
from coremltools.converters.mil.frontend.torch.torch_op_registry import _TORCH_OPS_REGISTRY
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from toolkit_export.formats.coreml.frozen_values import RefusingFrozenValues
from toolkit_export.formats.coreml.rewrites import RULES, decomposed
from toolkit_export.graph.rewrites import Call, Rewrite, argument_names, stand_in

# Their inputs' values decide their results' shapes, or become sizes and bounds.
_SHAPING = {
    *("aten::Int", "aten::IntImplicit", "aten::ScalarImplicit", "aten::item"),
    *("aten::nonzero", "aten::nonzero_numpy", "aten::argwhere", "aten::masked_select"),
    *("aten::_unique2", "aten::unique_dim", "aten::unique_consecutive", "torchvision::nms"),
}
_SLICES = "aten::slice", "aten::select"
_READS_SHAPE = "aten::size", "aten::numel"


class _NotStaticError(Exception):
    """The trace does not tell a value, or a tensor's shape."""


def trace(module: nn.Module, *examples: Tensor) -> Any:
    """The graph holds only for inputs of the examples' shapes."""
    traced = _recorded(module, examples)
    if traced.inlined_graph.findNode("prim::PythonOp"):  # an `autograd.Function`
        traced = _recorded(torch.export.unflatten(torch.export.export(module, examples)), examples)
    _Graph(traced.forward.graph, traced).prepare()
    return traced


def _recorded(module: nn.Module, examples: tuple[Tensor, ...]) -> Any:
    if isinstance(module, torch.export.UnflattenedModule):
        module.check_input_constraints = False  # it cannot compare a tracer's sizes
    # Under any function mode, attention layers pass over their fused kernels, which do not convert.
    with RefusingFrozenValues(), torch.compiler.set_stance("force_eager"):
        return torch.jit.trace(module, examples, check_trace=False)


class _Graph:
    def __init__(self, graph: Any, root: Any = None, within: tuple[str, ...] = ()) -> None:
        self._graph, self._root = graph, root
        self._within = within  # the operations being rewritten, which must not recur for ever

    def prepare(self) -> None:
        torch._C._jit_pass_inline(self._graph)
        # Values that the inputs' values decide, and those whose shapes they decide as well.
        live = {value.unique() for value in self._graph.inputs() if value.isCompleteTensor()}
        varying: set[int] = set()
        for node in list(self._graph.nodes()):
            _write_through_slices(node)
            reads, writes = (
                {value.unique() for value in v} for v in (node.inputs(), node.outputs())
            )
            if reads & varying or _deciding_shapes(node) & live:
                varying |= writes
                continue
            if reads & live:
                live |= writes
            try:
                with self._graph.insert_point_guard(node):
                    replacements = self._replacements(node)
            except _NotStaticError:
                continue
            if replacements is not None:
                for old, new in zip(node.outputs(), replacements, strict=True):
                    old.replaceAllUsesWith(new)
                    if reads & live and node.kind().startswith("aten::") and not _is_constant(new):
                        live.add(new.unique())
                node.destroy()
        torch._C._jit_pass_dce(self._graph)

    def _replacements(self, node: Any) -> list[Any] | None:
        """Values to use in place of the node's outputs, or None if it is fine as it is."""
        kind = node.kind()
        if kind in ("prim::TupleUnpack", "prim::ListUnpack"):
            packer = node.input().node()
            return list(packer.inputs()) if packer.kind().endswith("Construct") else None
        if kind == "prim::NumToTensor" and _is_constant(node.input()):
            return [self._graph.insertConstant(torch.tensor(node.input().toIValue()))]
        if not kind.startswith("aten::") or node.schema() == "(no schema)":
            return None
        if _is_number(node):
            return [self._graph.insertConstant(self._call(node).result())]
        if kind in self._within:
            return None
        lacking = _TORCH_OPS_REGISTRY.get_func(kind) is None
        call = self._call(node)
        function = RULES[call.name](call) if call.name in RULES else None
        function = function or (decomposed(call) if lacking else None)
        return None if function is None else self._insert(node, call, function)

    def _call(self, node: Any) -> Call:
        schema = torch._C.parse_schema(node.schema())
        name = schema.name.removeprefix("aten::")
        if not name.endswith("__"):
            name = name.removesuffix("_")  # a trace reads the result, so in place is the same
        overloads = getattr(torch.ops.aten, name, None)
        operator = getattr(overloads, schema.overload_name or "default", None)
        if operator is None:
            raise _NotStaticError
        examples = map(self._example, node.inputs())
        return Call(name, operator, dict(zip(argument_names(schema), examples, strict=False)))

    def _example(self, value: Any) -> Any:
        """A constant or a weight itself, or a stand-in with a computed tensor's shape and type."""
        node, kind = value.node(), value.type()
        if node.kind() == "prim::Constant":
            return value.toIValue()
        if node.kind() == "prim::ListConstruct":
            return [self._example(item) for item in node.inputs()]
        if node.kind() == "prim::GetAttr":
            return getattr(self._example(node.input()), node.s("name"))
        if isinstance(kind, torch.ClassType):
            return self._root
        if not value.isCompleteTensor():
            raise _NotStaticError
        return stand_in(kind.sizes(), kind.dtype())

    def _insert(self, node: Any, call: Call, function: Rewrite) -> list[Any]:
        """Trace `function` into the graph before the node."""
        examples = tuple(example.detach().clone() for example in call.tensors)
        piece = torch.jit.trace(
            lambda *given: tuple(pytree.tree_leaves(function(**call.reading(given)))),
            examples,
            check_trace=False,
        ).graph
        _Graph(piece, within=(*self._within, node.kind())).prepare()
        copies = {v.unique(): new for v, new in zip(piece.inputs(), _tensors(node), strict=True)}
        *steps, results = piece.nodes()  # the last one packs the results in a tuple
        for step in steps:
            copy = self._graph.createClone(step, lambda value: copies[value.unique()])
            self._graph.insertNode(copy).copyMetadata(node)
            copies.update(zip((v.unique() for v in step.outputs()), copy.outputs(), strict=True))
        outputs = [copies[value.unique()] for value in results.inputs()]
        if isinstance(node.outputsAt(0).type(), torch.ListType):
            packer = self._graph.insertNode(self._graph.create("prim::ListConstruct", outputs))
            return [packer.output().setType(node.output().type())]
        return outputs


def _write_through_slices(node: Any) -> None:
    """coremltools follows only `copy_` and `fill_` into a slice, and drops any other write."""
    if not re.fullmatch(r"aten::(?!copy_|fill_)\w*[^_]_", node.kind()):
        return
    base, shape = node.inputsAt(0), node.inputsAt(0).type().sizes()
    if base.node().kind() not in _SLICES or node.output().uses():
        return
    while base.node().kind() in _SLICES:
        base = base.node().inputsAt(0)
    if base.type().sizes() != shape:
        raise NotImplementedError("Core ML would lose this write into a part of a tensor.")
    node.replaceInput(0, base)
    base.replaceAllUsesAfterNodeWith(node, node.output())


def _tensors(node: Any) -> list[Any]:
    """The tensors that a node reads, those in lists included, in order."""
    found = []
    for value in node.inputs():
        if value.node().kind() == "prim::ListConstruct":
            found += _tensors(value.node())
        elif isinstance(value.type(), torch.TensorType):
            found.append(value)
    return found


def _is_constant(value: Any) -> bool:
    return bool(value.node().kind() == "prim::Constant")


def _is_number(node: Any) -> bool:
    """Whether the node gives one number, which only shapes and constants decide."""
    if node.outputsSize() != 1 or node.isNondeterministic():
        return False
    kind = node.output().type()
    if isinstance(kind, torch.TensorType):
        single = node.output().isCompleteTensor() and kind.dim() == 0
    else:
        single = kind.isSubtypeOf(torch.NumberType.get())
    return single and (node.kind() in _READS_SHAPE or all(map(_is_constant, node.inputs())))


def _deciding_shapes(node: Any) -> set[int]:
    """The node's inputs whose values can decide a shape."""
    kind, tensors = node.kind(), _tensors(node)
    if kind == "aten::index":
        return {index.unique() for index in tensors[1:] if index.type().dtype() == torch.bool}
    deciding = kind in _SHAPING or (kind == "aten::where" and node.inputsSize() == 1)
    return {value.unique() for value in tensors} if deciding else set()
