"""A graph that was tuned for int8, with the grids that it was tuned for."""

from dataclasses import dataclass

import torch

Range = tuple[float, float]

LARGEST_WEIGHT = 127  # in steps of its channel's grid

_ALIKE = 0.01  # of a range's width; Core ML's extremes are measured in half precision


@dataclass(frozen=True)
class Tuned:
    program: torch.export.ExportedProgram
    ranges: tuple[tuple[Range, Range], ...]  # a tensor's extremes in calibration, and its range
    largest_weight: int

    def range_of(self, seen: Range) -> Range:
        """Converters rename and fuse, so a tensor is known by its extremes. Others keep theirs."""

        def distance(pair: tuple[Range, Range]) -> float:
            return abs(pair[0][0] - seen[0]) + abs(pair[0][1] - seen[1])

        nearest = min(self.ranges, key=distance, default=(seen, seen))
        return nearest[1] if distance(nearest) < _ALIKE * (seen[1] - seen[0]) else seen
