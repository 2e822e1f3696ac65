"""PyTorch operations that its ONNX exporter lacks or mistakes, written in those that it has."""

from toolkit_export.graph import rewrites
from toolkit_export.graph.rewrites import Call, Rewrite, Rule


def _pool(call: Call) -> Rewrite | None:
    """In op set 18 a last window may lie wholly in the padding, and no divisor can be given."""
    arguments = call.arguments
    sizes = [call.by_axis(name) for name in ("kernel_size", "stride", "padding")]
    axes = zip(arguments["x"].shape[-len(sizes[0]) :], *sizes, strict=True)
    rounded_up = tuple(-((kernel - size - 2 * pad) // step) + 1 for size, kernel, step, pad in axes)
    longer = arguments["ceil_mode"] and rounded_up != call.result().shape[-len(rounded_up) :]
    return rewrites.pool(call) if longer or arguments.get("divisor_override") else None


def _resize(call: Call) -> Rewrite | None:
    return None if rewrites.has_whole_size(call) else rewrites.resize(call)


def _squeeze(call: Call) -> Rewrite | None:
    """PyTorch passes over an axis that is longer than 1, and ONNX refuses it."""
    shape = call.result().shape
    named = call.arguments.get("dim", [])
    removed = call.arguments["x"].ndim - len(shape)
    skips = removed < (1 if isinstance(named, int) else len(named))
    return (lambda x, **_: x.reshape(shape)) if skips else None


RULES: dict[str, Rule] = {
    **dict.fromkeys(rewrites.RESIZES, _resize),
    **dict.fromkeys(rewrites.POOLS, _pool),
    **dict.fromkeys(rewrites.ADAPTIVE_MAXIMA, rewrites.adaptive_maximum),
    "addcmul": rewrites.by_rows,
    "argmax": rewrites.position,
    "argmin": rewrites.position,
    "squeeze": _squeeze,
}
