"""A face in a photo."""

import math
from dataclasses import dataclass

from toolkit.photos.align import Point

MIN_EYE_DISTANCE = 24  # pixels; the model's input has 36 between the eyes


@dataclass(frozen=True)
class Face:
    """Eye centres in the upright photo's pixels. Left means the picture's left."""

    left_eye: Point
    right_eye: Point

    @property
    def eye_distance(self) -> float:
        """Pixels between the eyes, which is the measure of a face's size."""
        return math.dist(self.left_eye, self.right_eye)
