"""Faces by YuNet, a small neural detector from OpenCV's model zoo."""

from pathlib import Path

import cv2
import numpy as np

from toolkit.photos.align import Pixels
from toolkit.photos.face import Face
from toolkit_export.base.errors import InputError

_LONG_SIDES = (320, 960)  # YuNet knows faces of about 10-300 pixels; selfies need the first
_MIN_SCORE = 0.8


def detect(pixels: Pixels, model: Path) -> list[Face]:
    """The faces in upright (H, W, 3) pixels."""
    height, width = pixels.shape[:2]
    for side in _LONG_SIDES:
        scale = min(side / max(height, width), 1)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        try:
            weights = np.fromfile(model, np.uint8)  # OpenCV opens only ASCII paths on Windows
            detector = cv2.FaceDetectorYN.create(
                "onnx", weights, np.empty(0, np.uint8), size, _MIN_SCORE
            )
            found = detector.detect(cv2.cvtColor(small, cv2.COLOR_RGB2BGR))[1]
        except (OSError, cv2.error) as error:
            raise InputError(
                f"{model} cannot be read as a YuNet model. Give --face-model the file "
                "face_detection_yunet_2023mar.onnx from OpenCV's model zoo."
            ) from error
        if found is not None:
            eyes = found[:, 4:8].reshape(-1, 2, 2) * (width / size[0], height / size[1])
            return [Face.at(left, right) for left, right in (eyes @ (1, 1j)).tolist()]
        if scale == 1:
            break
    return []
