"""Follows a face through a live camera's frames. The app packages repeat it step by step."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from toolkit.domain.colour import Floats
from toolkit.photos.errors import RefusedError
from toolkit.photos.face import Face
from toolkit.predict.prediction import Prediction

# Frames in a row that are not searched. A session needs five, so it cannot settle on a face that
# was alone only in the first of them.
MOST_FOLLOWED = 3
LIVE_SAMPLES = 2  # the most along each side of a crop's pixel, so a large face costs no more
SAME_PLACE = 1.0  # eye distances that an eye may move between frames; a neighbour is twice as far
SAME_COLOUR = 5.0  # ΔE between one person's frames, if neither has advice


class Track:
    """What is known of the person in view. It keeps no pixels."""

    def __init__(self) -> None:
        self._face: Face | None = None  # of the last frame, unless that was refused
        self._lab: Floats | None = None  # of this person's last frame without advice
        self._until_search = 0
        self._person = 0

    def next(self, read: Callable[[Face | None], Prediction]) -> Prediction:
        """`read` judges the frame's face near a given one, or else searches the whole frame."""
        last, self._face = self._face, None
        if last and self._until_search:
            with suppress(RefusedError):
                if self._is_same(last, seen := read(last)):
                    return self._keep(seen, self._until_search - 1)
        seen = read(None)
        if not (last and self._is_same(last, seen)):
            self._person, self._lab = self._person + 1, None
        return self._keep(seen, MOST_FOLLOWED if seen.crop.faces_found == 1 else 0)

    def _is_same(self, last: Face, seen: Prediction) -> bool:
        if seen.crop.face.moved_from(last) >= SAME_PLACE:
            return False
        return (
            self._lab is None or bool(seen.advice) or math.dist(seen.lab, self._lab) < SAME_COLOUR
        )

    def _keep(self, seen: Prediction, until_search: int) -> Prediction:
        self._face, self._until_search = seen.crop.face, until_search
        self._lab = self._lab if seen.advice else seen.lab
        return replace(seen, person=self._person)
