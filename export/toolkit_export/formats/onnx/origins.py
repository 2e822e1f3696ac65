"""Which of the user's modules and lines each ONNX node came from."""

import ast
from typing import Any

from toolkit_export.base.places import Places, spread
from toolkit_export.graph.modules import folded_places, place_of
from toolkit_export.graph.source import Source

_LAYERS = "Conv", "ConvTranspose", "Gemm"


def node_places(model: Any, exported: Any, source: Source) -> Places:
    """For a model that was made from the `exported` one, which still has its provenance."""
    by_name, folded = {}, folded_places(source)
    for node in exported.graph.node:
        notes = {entry.key: entry.value for entry in node.metadata_props}
        if scopes := notes.get("pkg.torch.onnx.name_scopes"):  # they end with the node's own name
            stack = notes.get("pkg.torch.onnx.stack_trace", "")
            place = place_of(ast.literal_eval(scopes)[:-1], stack, source)
            by_name[node.name] = folded.get(place, place) if node.op_type in _LAYERS else place
    nodes = model.graph.node
    known = {n: by_name[node.name] for n, node in enumerate(nodes) if node.name in by_name}
    return spread(known, [(node.input, node.output) for node in nodes])
