"""The built-in detector: OpenCV's Haar cascade proposes faces, and a regression places the eyes.

The search runs from the largest faces down, so a selfie costs only a few tiny pictures.
"""

import cmath
import math
import threading
from collections.abc import Iterator
from pathlib import Path

import cv2
import cv2.data

from toolkit.photos.align import Pixels
from toolkit.photos.eyes import place_eyes
from toolkit.photos.face import Face
from toolkit.photos.windows import Eyes, Pyramid, even_contrast

_BOX = 20  # pixels across the cascade's window
_EYES_IN_BOX = (0.315 + 0.4j, 0.685 + 0.4j)
_LONG_SIDES = (48, 96, 192, 384, 768)  # each is searched for boxes of one to two windows
_TILTS = (0, -22, 22)  # degrees; the cascade forgives about 15 more
_SMALLEST_COMPANION = 1 / 3  # of the largest face; smaller ones are not looked for
_MIN_VOTES = 8  # windows that must agree on a face, once it is upright and centred

_local = threading.local()  # a cascade cannot be shared between threads


def detect(pixels: Pixels) -> list[Face]:
    """The faces in upright (H, W, 3) pixels."""
    photo = Pyramid(pixels)
    found: list[Eyes] = []
    for side in _LONG_SIDES:
        scale = max(photo.width, photo.height) / side
        widest = 2 * _BOX * scale * abs(_EYES_IN_BOX[1] - _EYES_IN_BOX[0])
        if scale < 0.5 or any(widest < _SMALLEST_COMPANION * _span(eyes) for eyes in found):
            break
        for guess in _proposals(photo, scale, _TILTS[:1] if found else _TILTS):
            if not any(_overlap(guess, other) for other in found):
                eyes = place_eyes(photo, guess)
                if not any(_overlap(eyes, other) for other in found) and _is_face(photo, eyes):
                    found.append(eyes)
    return [Face.at(*eyes) for eyes in found]


def _proposals(photo: Pyramid, scale: float, tilts: tuple[int, ...]) -> Iterator[Eyes]:
    """Rough eyes for everything like a face, with the photo reduced by this scale."""
    # The margin lets a box reach past the edge, as it must for a face that fills the photo.
    size = round(photo.width / scale) + _BOX // 2, round(photo.height / scale) + _BOX // 2
    for tilt in tilts:
        step = cmath.rect(scale, math.radians(tilt))
        origin = (complex(photo.width, photo.height) - step * complex(*size)) / 2
        grey = even_contrast(photo.view(origin, step, size), _BOX)
        boxes = _cascade().detectMultiScale(grey, 1.12, 1, maxSize=(46, 46))
        for x, y, width, _ in boxes:
            left, right = (origin + step * (complex(x, y) + int(width) * e) for e in _EYES_IN_BOX)
            yield left, right


def _votes(photo: Pyramid, eyes: Eyes) -> int:
    grey = even_contrast(photo.face(eyes, 16, 24.5, (58, 58)), 24)
    return len(_cascade().detectMultiScale(grey, 1.07, 0, minSize=(34, 34), maxSize=(56, 56)))


def _is_face(photo: Pyramid, eyes: Eyes) -> bool:
    return _votes(photo, eyes) >= _MIN_VOTES


def _span(eyes: Eyes) -> float:
    return abs(eyes[1] - eyes[0])


def _overlap(eyes: Eyes, face: Eyes) -> bool:
    """Whether these eyes lie on that face."""
    nose = sum(face) / 2 + 0.4j * (face[1] - face[0])
    return abs(sum(eyes) / 2 - nose) < 1.1 * _span(face)


def _cascade() -> cv2.CascadeClassifier:
    if not hasattr(_local, "cascade"):
        # Read here, because OpenCV opens only ASCII paths on Windows.
        text = Path(cv2.data.haarcascades, "haarcascade_frontalface_alt2.xml").read_text()
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        _local.cascade = cv2.CascadeClassifier()
        _local.cascade.read(storage.getFirstTopLevelNode())
    cascade: cv2.CascadeClassifier = _local.cascade
    return cascade
