"""Find faces, with the built-in detector or a YuNet file."""

from pathlib import Path

import numpy as np

from export.files import checksum
from toolkit.photos.align import Pixels
from toolkit.photos.face import Face

_BUILT_IN = "haar-regressed-2"  # a change to the built-in detector's answers needs a new name


def find_faces(pixels: Pixels, face_model: Path | str | None = None) -> list[Face]:
    """Every face in upright (H, W, 3) pixels, the largest first."""
    from toolkit.photos import cascade, yunet  # OpenCV loads only when eyes must be found

    found = cascade.detect(pixels) if face_model is None else yunet.detect(pixels, Path(face_model))
    return sorted(found, key=lambda face: -face.eye_distance)


def check_face_model(face_model: Path | str | None) -> None:
    """Refuse a file that cannot find faces, before any photo is read."""
    if face_model is not None:
        find_faces(np.zeros((64, 64, 3), np.uint8), face_model)


def detector_name(face_model: Path | str | None) -> str:
    """A name that changes whenever the detector's answers may."""
    check_face_model(face_model)
    return _BUILT_IN if face_model is None else f"{_BUILT_IN}-yunet-{checksum(Path(face_model))}"
