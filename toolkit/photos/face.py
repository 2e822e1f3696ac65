"""A face in a photo."""

import math
from dataclasses import dataclass
from typing import Self

from toolkit.photos.align import Point

# Pixels. The finder's close-up has as many, so with fewer it would judge an enlargement.
MIN_EYE_DISTANCE = 24


@dataclass(frozen=True)
class Face:
    """Eye centres in the upright photo's pixels. Users may give them in either order."""

    left_eye: Point
    right_eye: Point

    @classmethod
    def at(cls, left_eye: complex, right_eye: complex) -> Self:
        """The face whose eyes are given as x + iy."""
        return cls((left_eye.real, left_eye.imag), (right_eye.real, right_eye.imag))

    @property
    def eyes(self) -> tuple[complex, complex]:
        """The eyes as x + iy."""
        return complex(*self.left_eye), complex(*self.right_eye)

    @property
    def eye_distance(self) -> float:
        """Pixels between the eyes, which is the measure of a face's size."""
        return math.dist(self.left_eye, self.right_eye)

    def moved_from(self, earlier: Self) -> float:
        """How far the eye that moved more has gone, in the earlier face's eye distances."""
        moves = (abs(now - then) for now, then in zip(self.eyes, earlier.eyes, strict=True))
        return max(moves) / earlier.eye_distance
