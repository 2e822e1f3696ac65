"""Find faces, with the built-in detector or a YuNet file."""

from pathlib import Path

import numpy as np

from toolkit.photos.align import Pixels
from toolkit.photos.face import Face


def find_faces(pixels: Pixels, face_model: Path | str | None = None) -> list[Face]:
    """Every face in upright (H, W, 3) pixels, the largest first."""
    from toolkit.photos import cascade, yunet  # OpenCV loads only when eyes must be found

    found = cascade.detect(pixels) if face_model is None else yunet.detect(pixels, Path(face_model))
    return sorted(found, key=lambda face: -face.eye_distance)


def check_face_model(face_model: Path | str | None) -> None:
    """Refuse a file that cannot find faces, before any photo is read."""
    if face_model is not None:
        find_faces(np.zeros((64, 64, 3), np.uint8), face_model)
