"""What finds faces: the toolkit's own finder, or a YuNet file."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
from toolkit_export.base.files import checksum

from toolkit.assets import FINDER
from toolkit.domain import colour
from toolkit.domain.contract import LEFT_EYE, RIGHT_EYE, SIZE
from toolkit.photos import packaged_graph
from toolkit.photos.align import Pixels
from toolkit.photos.finding import Found, Graph, examine, search

_LIBRARIES = ("numpy", "opencv-python-headless", "pillow-heif", "pillow")


@dataclass(frozen=True)
class Finder:
    """`model` is a YuNet file. One that cannot find faces is refused before any photo is read.

    `graph` runs the finder's network, whose weights are in the file `weights`.
    """

    model: Path | str | None = None
    graph: Graph = packaged_graph.run
    weights: Path = FINDER

    def __post_init__(self) -> None:
        if self.model is not None:
            self.find(np.zeros((64, 64, 3), np.uint8))

    def find(self, pixels: Pixels) -> list[Found]:
        """The faces in (H, W, 3) pixels, the largest first."""
        pixels = np.ascontiguousarray(pixels)  # once, and not for each view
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
        files.append(self.weights)
        if self.model:
            files.append(Path(self.model))
        parts = [*map(checksum, files), *map(version, _LIBRARIES), SIZE, LEFT_EYE, RIGHT_EYE]
        parts.append(checksum(Path(colour.__file__)))
        return hashlib.sha256(repr(parts).encode()).hexdigest()


BUILT_IN = Finder()
