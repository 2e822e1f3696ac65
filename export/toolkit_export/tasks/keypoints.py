"""Points and confidences, from heatmaps or coordinates, which are judged in pixels.

Generated pictures seldom have a clear peak. So a file also gives its heatmaps, if it has any.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.linalg import norm

from toolkit_export.base.batches import Array, Arrays
from toolkit_export.base.errors import InputError
from toolkit_export.base.records import StrictRecord
from toolkit_export.bundle.verdict import Finding
from toolkit_export.check.gates import Limit, largest, largest_difference, none_of, spread
from toolkit_export.contract import Precision, Tensor
from toolkit_export.settings import NetworkSettings
from toolkit_export.tasks.layouts import UNITS, Layout, evident_units
from toolkit_export.tasks.limits import POINT_LIMITS, ROUNDING, PointLimits
from toolkit_export.tasks.moving import examine_order
from toolkit_export.tasks.outputs import Returned, Shape, has_channels_last, unsuited
from toolkit_export.tasks.task import Decoded, Run, Tail, blur

_OWN_PEAK = 2  # cells to each side; a high value further away is a rival
_NEEDS = (
    "one tensor of heatmaps, (1, points, height, width), or of coordinates, (1, points, 2 or 3) "
    "or (1, 2 x points)"
)
_CONFIDENCES = {"probabilities": "confidences as they are", "sigmoid": "confidences as logits"}
_CELLS = {
    "cell-centres": "a heatmap's cell stands for its centre",
    "cell-corners": "a heatmap's cell stands for its top left corner",
}
_THIRDS = {"confidence": "x, y and a confidence", "depth": "x, y and a depth, which is left out"}


class Heatmaps(StrictRecord):
    span: float  # from their least value to their most
    origin: float  # where the first cell lies, in cells
    logits: bool

    def give(self, maps: Array, places: Array, confidences: Array, slack: float) -> bool:
        """Whether these maps peak at these rows and columns, and so high, but for rounding."""
        cells, highest, each = _peaks(maps), maps.max((1, 2)), np.arange(len(maps))
        padded = np.pad(maps, [(0, 0), (1, 1), (1, 1)], "reflect")
        before, after = (
            np.column_stack([highest - padded[each, *(cells + 1 + step).T] for step in steps])
            for steps in (-np.eye(2, dtype=int), np.eye(2, dtype=int))
        )
        vertices = cells + (before - after) / np.maximum(2 * (before + after), 1e-4)
        moved = np.abs(places - vertices).max(1) > 0.1 + slack * max(maps.shape[1:])
        moved &= _leads(maps, reach=0) > slack * self.span
        highest = (1 + np.tanh(highest / 2)) / 2 if self.logits else highest
        return not moved.any() and np.allclose(confidences, highest, rtol=slack, atol=slack)


class Keypoints(Decoded):
    settings = ("layout",)

    picture: Shape  # its height and width
    heatmaps: Heatmaps | None = None
    limits: Mapping[Precision, PointLimits] = POINT_LIMITS

    @classmethod
    def tail(cls, returned: Sequence[Returned], picture: Shape, told: NetworkSettings) -> Tail:
        shapes = {n: each.shape for n, each in enumerate(returned) if each.is_float}
        maps = [n for n, shape in shapes.items() if len(shape) == 3 and returned[n].long_axes > 1]
        rows = [n for n, shape in shapes.items() if len(shape) == 2 and shape[1] in (2, 3)]
        flat = [n for n, shape in shapes.items() if len(shape) == 1 and shape[0] % 2 == 0]
        flat = [n for n in flat if shapes[n] == max(shapes[other] for other in flat)]
        if len(found := maps + rows or flat) != 1:
            raise unsuited(returned, "keypoints", _NEEDS)
        build = cls._from_heatmaps if maps else cls._from_coordinates
        return build(returned, found[0], picture, Layout(told.layout))

    @classmethod
    def _from_heatmaps(
        cls, returned: Sequence[Returned], main: int, picture: Shape, layout: Layout
    ) -> Tail:
        from toolkit_export.tasks.decoding import peaks

        maps = returned[main]
        interleaved = has_channels_last(maps.shape, picture)
        shape = (maps.shape[2], *maps.shape[:2]) if interleaved else maps.shape
        logits = _are_logits(maps.values, layout)
        origin = 0.5 * (layout.settle(_CELLS, {"cell-centres": True}, "assumed") == "cell-centres")
        layout.conclude(returned, [main])

        def steps(values: Sequence[Any]) -> dict[str, Any]:
            given = values[main].reshape(1, *maps.shape)
            given = given.permute(0, 3, 1, 2) if interleaved else given
            highest, points = peaks(given, (picture[1] / shape[2], picture[0] / shape[1]), origin)
            confidences = (highest.sigmoid() if logits else highest).reshape(1, -1)
            return {"points": points, "confidences": confidences, "heatmaps": given}

        span = float(f"{maps.most - maps.least:.2g}") or 1
        heatmaps = Heatmaps(span=span, origin=origin, logits=logits)
        gates = cls(task="keypoints", output="points", picture=picture, heatmaps=heatmaps)
        raw = Tensor(name="heatmaps", shape=shape, description="For checking: the network's own")
        return Tail([*_outputs(shape[0]), raw], steps, gates)

    @classmethod
    def _from_coordinates(
        cls, returned: Sequence[Returned], main: int, picture: Shape, layout: Layout
    ) -> Tail:
        from toolkit_export.tasks.decoding import placed

        rows = returned[main].values
        if rows.ndim == 2:
            layout.settle({"pairs": "x and y of each point in turn"}, {"pairs": rows.shape[1] == 2})
            rows = rows.reshape(len(rows), -1, 2)
        count, columns = rows.shape[1:]
        choices = UNITS | {"signed": "coordinates from -1 to 1"}
        units = layout.settle(choices, evident_units(rows[..., :2], picture))
        y_first = layout.settle_order()
        sides = np.array(picture[::-1]) / (2 if units == "signed" else 1)
        scale = [1, 1] if units == "pixels" else sides.tolist()
        third = columns == 3 and layout.settle(_THIRDS, {}) == "confidence"
        beside = [n for n, each in enumerate(returned) if each.shape in ((count,), (count, 1))]
        beside = [] if third else [n for n in beside if n != main and returned[n].is_float]
        if len(beside) > 1:
            raise InputError("Several outputs could be the points' confidences. Return only one.")
        sure = rows[..., 2] if third else returned[beside[0]].values if beside else None
        logits = sure is not None and _are_logits(sure, layout)
        layout.conclude(returned, [main, *beside])

        def steps(values: Sequence[Any]) -> dict[str, Any]:
            given = values[main].reshape(1, count, columns)
            if sure is None:  # all 1. Converters do not take an output that is a constant.
                confidences = (given[..., :1].abs() + 1).clamp(max=1)
            else:
                confidences = given[..., 2:] if third else values[beside[0]]
            return {
                "points": placed(given, scale, units == "signed", y_first),
                "confidences": (confidences.sigmoid() if logits else confidences).reshape(1, count),
            }

        def examine(run: Run, photos: Array) -> None:
            examine_order(
                lambda its: [*run(its)["points"].reshape(-1, 1, 2)], photos, layout, scale
            )

        gates = cls(task="keypoints", output="points", picture=picture)
        return Tail(_outputs(count), steps, gates, examine)

    def _of_the_task(self, actual: Arrays, expected: Arrays, level: Precision) -> Iterator[Finding]:
        limits, side = self.limits[level], max(self.picture)
        distances = norm(actual["points"] - expected["points"], axis=2)
        clear = np.ones(distances.shape, bool)
        if maps := self.heatmaps:
            clear = np.array([*map(_leads, expected["heatmaps"])]) >= limits.near * maps.span
        pixels = Limit(mean=side * (limits.distance.mean or 0), worst=side * limits.distance.worst)
        found = (
            spread("points", "distance in pixels", distances[clear], pixels) if clear.any() else ()
        )
        found = self._by_case(found, clear.nonzero()[0])
        yield from self._if_judged(found, int(clear.sum()), "points without a rival peak")
        off = largest_difference(actual["confidences"], expected["confidences"])
        yield largest("confidences", "confidence error", off, limits.confidence)
        if not maps:
            yield from blur("points", actual["points"], expected["points"], limits)
            return
        given, wanted = actual["heatmaps"], expected["heatmaps"]
        off = largest_difference(given, wanted) / maps.span
        yield largest("heatmaps", "error over the heatmaps' range", off, limits.confidence)
        yield from blur("heatmaps", given, wanted, limits)
        cells = actual["points"][..., ::-1] * given.shape[2:] / self.picture - maps.origin
        cases = zip(given, cells, actual["confidences"], strict=True)
        stray = np.array([not maps.give(*case, ROUNDING[level]) for case in cases])
        for name in "points", "confidences":
            yield none_of(name, "that contradict the file's own heatmaps", stray)


def _outputs(count: int) -> list[Tensor]:
    return [
        Tensor(name="points", shape=(count, 2), description="x and y, in pixels"),
        Tensor(name="confidences", shape=(count,), description="1 if the network gives none"),
    ]


def _are_logits(values: Array, layout: Layout) -> bool:
    """Maps that were fitted to 0-1 by least squares overshoot a little."""
    evident = {"probabilities": values.min() > -0.5 and values.max() < 1.5}
    return layout.settle(_CONFIDENCES, evident) == "sigmoid"


def _peaks(maps: Array) -> Array:
    """Each map's row and column."""
    return np.column_stack(np.unravel_index(maps.reshape(len(maps), -1).argmax(1), maps.shape[1:]))


def _leads(maps: Array, reach: int = _OWN_PEAK) -> Array:
    """How far each map's peak is above all cells that are out of its reach."""
    rows, columns = (
        np.abs(np.arange(length) - place[:, None]) > reach
        for length, place in zip(maps.shape[1:], _peaks(maps).T, strict=True)
    )
    rivals = maps.max((1, 2), where=rows[:, :, None] | columns[:, None], initial=maps.min())
    leads: Array = maps.max((1, 2)) - rivals
    return leads
