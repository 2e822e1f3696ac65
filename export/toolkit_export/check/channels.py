"""Holds each channel of an output to its own scale, so that large values cannot hide small ones.

Nothing tells which axis has the channels, so here a channel is any one index along any one axis.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from toolkit_export.base.batches import Array
from toolkit_export.bundle.verdict import Finding

FEWEST_TO_COMPARE = 8  # cases; fewer do not show how far cases differ

_FLAT = 0.03  # of a channel's size; one that varies less is measured against this much
_RANGE = 4  # spreads; the least that is taken for a channel's range
_NOISE = 1e-4  # an error that does not count; less in proportion where a whole output is under 1
_MANY = 32  # channels; so many that the median tells the scale of one that is seldom active


def channel_errors(
    name: str, given: Array, wanted: Array, limit: float, value_limit: float | None
) -> Iterator[Finding]:
    """The worst channel's error over its spread, and the worst value's over its channel's range.

    Without `value_limit` the channels share a unit, as classes do, and none is held to less than
    the median spread.
    """
    usual = usual_case(wanted) if len(wanted) >= FEWEST_TO_COMPARE else 0
    shape, errors, peaks = wanted.shape[1:], [], []
    for axis in _axes(shape):
        size = np.sqrt(_each(np.mean, axis, (np.square(case) for case in wanted)).mean(axis=0))
        spread = np.sqrt(_each(np.mean, axis, ((w - usual) ** 2 for w in wanted)).mean(axis=0))
        spread = np.maximum(spread, _FLAT * size)
        # A ReLU that seldom opens has next to no spread, and the same noise as its neighbours.
        idle = _each(np.mean, axis, (case == 0 for case in wanted)).mean(axis=0) > 0.5
        if spread.any():
            pooled = (idle & (len(idle) >= _MANY)) | (value_limit is None)
            spread = np.maximum(spread, pooled * np.median(spread[spread > 0]))
        noise = _NOISE * min(size.max(), 1)
        squares = _each(np.mean, axis, (d * d for d in map(np.subtract, given, wanted)))
        error = np.sqrt(squares.mean(axis=0)) / np.maximum(spread, noise / limit)
        errors.append((error, squares, axis))
        if value_limit is not None:
            span = _each(np.max, axis, wanted).max(axis=0) - _each(np.min, axis, wanted).min(axis=0)
            span = np.maximum(np.maximum(span, _RANGE * spread), noise / value_limit)
            largest = _each(np.max, axis, map(abs, map(np.subtract, given, wanted)))
            peaks.append((largest.max(axis=0) / span, largest, axis))
    yield _worst(name, "error over its own spread", errors, len(shape), limit)
    if value_limit is not None:
        yield _worst(name, "worst error over its own range", peaks, len(shape), value_limit)


def channel_changes(name: str, given: Array, wanted: Array, limit: float) -> Finding:
    """For integers: the share of values that differ, in the channel where most do."""
    shape = wanted.shape[1:]
    shares = {axis: _each(np.mean, axis, map(np.not_equal, given, wanted)) for axis in _axes(shape)}
    by_axis = [(share.mean(axis=0), share, axis) for axis, share in shares.items()]
    return _worst(name, "share that differs", by_axis, len(shape), limit)


def usual_case(cases: Array) -> Array:
    total = np.zeros(cases.shape[1:])
    for case in cases:
        total += case
    return np.divide(total, len(cases), dtype=cases.dtype)


def _axes(shape: tuple[int, ...]) -> list[int]:
    return [axis for axis, length in enumerate(shape) if length > 1] or [0]


def _each(reduce: Callable[..., Any], axis: int, cases: Iterable[Array]) -> Array:
    """(cases, channels). One case is worked on at a time, since outputs may be large."""
    rows = [reduce(case, tuple(a for a in range(case.ndim) if a != axis)) for case in cases]
    return np.array(rows, np.float64)


def _worst(
    name: str, measure: str, by_axis: list[tuple[Array, Array, int]], rank: int, limit: float
) -> Finding:
    """Each entry has its channels' figures, their errors by case, and its axis."""
    figures, by_case, axis = max(by_axis, key=lambda entry: entry[0].max())
    channel = int(figures.argmax())
    place = ", ".join(str(channel) if each == axis else ":" for each in range(rank))
    return Finding(
        output=name,
        measure=f"a channel's {measure} (at [{place}])",
        value=float(np.nan_to_num(figures[channel])),
        limit=limit,
        worst_case=int(by_case[:, channel].argmax()) if figures[channel] else None,
    )
