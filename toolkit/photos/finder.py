"""What finds faces: the built-in detector, or a YuNet file."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from export.base.files import checksum
from toolkit.domain import colour
from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE
from toolkit.photos.align import Pixels
from toolkit.photos.face import Face

_LIBRARIES = ("numpy", "opencv-python-headless", "pi-heif", "pillow", "scipy")


@dataclass(frozen=True)
class Finder:
    """`model` is a YuNet file. One that cannot find faces is refused before any photo is read."""

    model: Path | str | None = None

    def __post_init__(self) -> None:
        if self.model is not None:
            self.find(np.zeros((64, 64, 3), np.uint8))

    def find(self, pixels: Pixels) -> list[Face]:
        """Every face in upright (H, W, 3) pixels, the largest first."""
        from toolkit.photos import cascade, yunet  # OpenCV loads only when eyes must be found

        found = yunet.detect(pixels, Path(self.model)) if self.model else cascade.detect(pixels)
        return sorted(found, key=lambda face: -face.eye_distance)

    def fingerprint(self) -> str:
        """Names all that decides a photo's crop: this package, its libraries and the model."""
        files = sorted(path for path in Path(__file__).parent.iterdir() if path.is_file())
        if self.model:
            files.append(Path(self.model))
        parts = [*map(checksum, files), *map(version, _LIBRARIES), SIZE, LEFT_EYE, RIGHT_EYE]
        parts.append(checksum(Path(colour.__file__)))
        return hashlib.sha256(repr(parts).encode()).hexdigest()


BUILT_IN = Finder()
