"""What finds faces: the toolkit's own finder, or a YuNet file."""

import hashlib
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import numpy as np

from toolkit.domain import colour
from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE
from toolkit.domain.finder_contract import FINDER_CONTRACT
from toolkit.domain.quality_contract import QUALITY_CONTRACT
from toolkit.photos.align import Pixels
from toolkit.photos.face import Face
from toolkit.photos.finding import Found, examine, search
from toolkit.photos.graphs import Graph, packaged
from toolkit_export.base.files import checksum

_LIBRARIES = ("numpy", "opencv-python-headless", "pillow-heif", "pillow")


@dataclass(frozen=True)
class Finder:
    """`model` is a YuNet file. One that cannot find faces is refused before any photo is read.

    `graph` is the finder's network, and `quality` judges the face that was found.
    """

    model: Path | str | None = None
    graph: Graph = field(default_factory=lambda: packaged(FINDER_CONTRACT))
    quality: Graph = field(default_factory=lambda: packaged(QUALITY_CONTRACT))

    def __post_init__(self) -> None:
        if self.model is not None:
            self.find(np.zeros((64, 64, 3), np.uint8))

    def find(self, pixels: Pixels, near: Face | None = None) -> list[Found]:
        """The faces in (H, W, 3) pixels, the largest first, or only one that is `near` a guess."""
        pixels = np.ascontiguousarray(pixels)  # once, and not for each view
        if near:
            return [one] if (one := examine(pixels, self.graph, near.eyes)) else []
        if self.model:
            from toolkit.photos import yunet  # OpenCV is a slow import

            # YuNet's points lie above and outside the pupils. Examined, both give one crop.
            faces = yunet.detect(pixels, Path(self.model))
            found = [examine(pixels, self.graph, face.eyes) or Found(face) for face in faces]
        else:
            found = search(pixels, self.graph)
        return sorted(found, key=lambda one: -one.face.eye_distance)

    def fingerprint(self) -> str:
        """Names all that decides a photo's crop: this package, its libraries and the models."""
        files = sorted(path for path in Path(__file__).parent.iterdir() if path.is_file())
        files += [self.graph.file, self.quality.file]
        if self.model:
            files.append(Path(self.model))
        parts = [*map(checksum, files), *map(version, _LIBRARIES), SIZE, LEFT_EYE, RIGHT_EYE]
        parts.append(checksum(Path(colour.__file__)))
        return hashlib.sha256(repr(parts).encode()).hexdigest()


BUILT_IN = Finder()
