"""Whether boxes and points, as they are read, follow a photo that is moved or mirrored.

No output's values tell y from x, or a centre from a corner. A trained network's answers do.
"""

from collections.abc import Callable, Sequence

import numpy as np

from toolkit_export.base.batches import Array
from toolkit_export.tasks.layouts import Layout

# From photos to groups of rows that start with x and y. Within a group, the order may change.
Find = Callable[[Array], Sequence[Array]]

_FEWEST_FOUND = 4
_LEAST_SHARE = 0.25  # of what is found; a good detector finds only about half of it again


def examine_order(find: Find, photos: Array, layout: Layout, scale: Sequence[float]) -> bool:
    """Whether the answers follow the photo. `scale` takes the network's x and y to pixels."""
    across = max(photos.shape[2] // 8, 1)
    down = across * scale[1] / scale[0]
    before, after = find(photos), find(np.roll(photos, across, axis=2))
    slack = min(across, down) / 3
    own, rival, still = (
        _matches([(rows[:, :2] + move, slack) for rows in before], after)
        for move in ((across, 0), (0, down), (0, 0))
    )
    if max(own.sum(), rival.sum()) <= still.sum():  # as an untrained network's do
        return False
    if _wins(rival, own):
        words = ("y-first", "x-first") if "y-first" in layout else ("x-first", "y-first")
        layout.contradict(*words, "What the network finds moves down when a photo moves right")
    return _wins(own, rival)


def examine_anchor(find: Find, photos: Array, layout: Layout) -> None:
    """For rows of a centre and a size. Read wrongly, a mirrored box is off by its own width."""
    words = ("centres", "corner-size") if "centres" in layout else ("corner-size", "centres")
    before, after = find(photos), find(photos[:, :, ::-1].copy())

    def mirrored(rows: Array, widths: int) -> tuple[Array, Array]:
        x = photos.shape[2] - rows[:, 0] + widths * rows[:, 2]
        return np.column_stack([x, rows[:, 1]]), rows[:, None, 2:] / 4

    own, rival = (
        _matches([mirrored(rows, widths) for rows in before], after)
        for widths in (0, -1 if "centres" in layout else 1)
    )
    if _wins(rival, own):
        layout.contradict(*words, "In a mirrored photo, the boxes are off by their own width")


def _matches(expected: Sequence[tuple[Array, Array | float]], found: Sequence[Array]) -> Array:
    """For each expected place, whether its group has one within the slack."""
    near = [
        (np.abs(places[:, None] - rows[:, :2]) < slack).all(2).any(1)
        for (places, slack), rows in zip(expected, found, strict=True)
    ]
    return np.concatenate(near)


def _wins(one: Array, other: Array) -> bool:
    return bool(one.sum() >= max(_FEWEST_FOUND, _LEAST_SHARE * len(one), 2 * other.sum()))
