"""A face in a photo."""

import math
from dataclasses import dataclass
from typing import Self

from toolkit.photos.align import Point

MIN_EYE_DISTANCE = 24  # pixels; the model's input has 36 between the eyes


@dataclass(frozen=True)
class Face:
    """Eye centres in the upright photo's pixels, in either order."""

    left_eye: Point
    right_eye: Point

    @classmethod
    def at(cls, left_eye: complex, right_eye: complex) -> Self:
        """The face whose eyes are given as x + iy."""
        return cls((left_eye.real, left_eye.imag), (right_eye.real, right_eye.imag))

    @property
    def eye_distance(self) -> float:
        """Pixels between the eyes, which is the measure of a face's size."""
        return math.dist(self.left_eye, self.right_eye)
