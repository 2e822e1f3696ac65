"""A name for all that decides which crop a photo's file gives."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from export.base.files import checksum
from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE

_LIBRARIES = ("numpy", "opencv-python-headless", "pi-heif", "pillow", "scipy")


def fingerprint(face_model: Path | str | None) -> str:
    """Changes with this package's code and weights, its libraries, and the face model's file."""
    files = sorted(path for path in Path(__file__).parent.iterdir() if path.is_file())
    if face_model is not None:
        files.append(Path(face_model))
    parts = [*map(checksum, files), *map(version, _LIBRARIES), SIZE, LEFT_EYE, RIGHT_EYE]
    return hashlib.sha256(repr(parts).encode()).hexdigest()
