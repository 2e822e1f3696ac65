"""Which of the user's modules and lines each operation of a saved package came from."""

from pathlib import Path
from typing import Any

from toolkit_export.base.places import Places, spread
from toolkit_export.formats.coreml.lowering import provenance_of
from toolkit_export.formats.coreml.program import computing_operations, load_program
from toolkit_export.graph.modules import folded_places, place_of
from toolkit_export.graph.source import Source

_LAYERS = "conv", "conv_transpose", "linear"


def operation_places(path: Path, converted: Any, source: Source) -> Places:
    """Only the `converted` program knows, and the saved one has the same names."""
    by_name, folded = {}, folded_places(source)
    for op in converted.functions["main"].operations:
        paths, stack = provenance_of(op)
        if paths:
            place = place_of(paths, stack, source)
            by_name[op.name] = folded.get(place, place) if op.op_type in _LAYERS else place
    saved = computing_operations(load_program(path)[1])
    known = {n: by_name[op.name] for n, op in enumerate(saved) if op.name in by_name}
    return spread(known, [(op.get_flattened_inputs(), op.outputs) for op in saved])
