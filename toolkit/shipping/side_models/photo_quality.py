"""The graph that judges a photo's quality, in a bundle."""

from typing import TYPE_CHECKING

import numpy as np

from toolkit.domain.quality_contract import QUALITY_CONTRACT
from toolkit.photos.align import Pixels
from toolkit_export.check.gates import within

if TYPE_CHECKING:
    from toolkit_export.pipeline import Exportable

_SEED = 7_006

# Every output is in units of its rule's limit, so a file may decide otherwise only this near to it.
gates = within({"float32": 0.001, "float16": 0.05, "int8": 0.05})


def exportable() -> "Exportable":
    from toolkit.network.quality import PhotoQuality
    from toolkit_export.pipeline import Exportable

    return Exportable(PhotoQuality(), QUALITY_CONTRACT, _cases(), gates, precision="float32")


def _cases() -> Pixels:
    """Drawn faces that cross each rule's limit by steps, and then the extremes."""
    from toolkit.simulator.faces import drawn_faces

    pictures = []
    for face, step in zip(drawn_faces(9, _SEED)[0], np.linspace(0, 1, 9), strict=True):
        brightest = face[44:96, 40:88].max(axis=2)
        lit, grey = face / np.percentile(brightest, 98), face.mean(axis=2, keepdims=True)
        sepia, faint = grey * (1, 0.86, 0.68), (face - grey) / np.percentile(np.ptp(face, 2), 98)
        pictures += [
            lit * (53 + 5 * step),  # too dark, or just lit
            face * 254.0 / np.percentile(brightest, 96 - 32 * step),  # ever more clipped
            sepia + 0.8 * step * (face - sepia),  # ever more of its own colour
            grey / 16 + 30 + (2 + 3 * step) * faint,  # from grey to faintly coloured
            lit.max(axis=2, keepdims=True) * np.full(3, 22 + 3 * step),  # from black to grey
            (150, 120, 90) + (grey - grey.mean()) * (0.05 + 0.4 * step),  # from blank to toned
        ]
    noise = np.random.default_rng(_SEED).integers(256, size=face.shape)
    vivid = 255 * (noise[:16, :16] % 2).repeat(8, axis=0).repeat(8, axis=1)
    speck = np.pad(noise[:4, :4] | 240, ((60, 64), (60, 64), (0, 0)))
    extremes = [0 * noise, 0 * noise + 255, noise, vivid, speck]
    return np.rint(pictures + extremes).clip(0, 255).astype(np.uint8)
