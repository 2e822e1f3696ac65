"""The built-in detector."""

import cv2

from toolkit.photos.align import Pixels
from toolkit.photos.face import Face


def detect(pixels: Pixels) -> list[Face]:
    """The faces in upright (H, W, 3) pixels."""
    scale = min(240 / min(pixels.shape[:2]), 1)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    grey = cv2.equalizeHist(
        cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    )
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
    boxes = cascade.detectMultiScale(grey, 1.1, 3, minSize=(40, 40))
    return [
        Face((x + 0.31 * w, y + 0.39 * w), (x + 0.69 * w, y + 0.39 * w))
        for x, y, w, _ in ((box / scale).tolist() for box in boxes)
    ]
