"""Find faces, with the built-in detector or a YuNet file."""

from pathlib import Path

from export.errors import InputError
from export.files import checksum
from toolkit.photos.align import Pixels
from toolkit.photos.face import Face

_BUILT_IN = "haar-1"  # a change to the built-in detector's answers needs a new name


def find_faces(pixels: Pixels, face_model: Path | str | None = None) -> list[Face]:
    """Every face in upright (H, W, 3) pixels, the largest first."""
    from toolkit.photos import cascade, yunet  # OpenCV loads only when eyes must be found

    found = cascade.detect(pixels) if face_model is None else yunet.detect(pixels, Path(face_model))
    return sorted(found, key=lambda face: -face.eye_distance)


def detector_name(face_model: Path | str | None) -> str:
    """A name that changes whenever the detector's answers may."""
    if face_model is None:
        return _BUILT_IN
    if not Path(face_model).is_file():
        raise InputError(f"The face model {face_model} is not a file. Check --face-model.")
    return f"yunet-{checksum(Path(face_model))}"
