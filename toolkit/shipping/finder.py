"""The face finder as a bundle's second model: the views that calibrate it and that judge it."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from toolkit_export.base.batches import Array
from toolkit_export.base.files import checksum
from toolkit_export.pipeline import Exportable

from toolkit.assets import FINDER
from toolkit.domain.finder_contract import FINDER_CONTRACT, VIEW
from toolkit.network.finder import QUANTIZED, load_finder
from toolkit.photos import packaged_graph
from toolkit.photos.align import Pixels
from toolkit.photos.finding import search
from toolkit.shipping.finder_gates import finder_gates
from toolkit.simulator.faces import drawn_faces
from toolkit.simulator.scenes import masked, room, selfie

VIEWS = 128  # of each kind, reference and calibration

_FACES = VIEWS // 3  # enough, since a search takes three views or more
_MOST_VIEWS = 5  # of one picture; a search that finds nothing takes dozens
_REFERENCE_SEED, _CALIBRATION_SEED = 7_003, 7_004


def exportable_finder() -> Exportable:
    return Exportable(
        load_finder(),
        FINDER_CONTRACT,
        cases=_views(_REFERENCE_SEED),
        gates=finder_gates,
        trunk=QUANTIZED,
        calibration=_views(_CALIBRATION_SEED),
        source_sha256=checksum(FINDER),
        falls_back=True,
    )


@cache
def _views(seed: int) -> Pixels:
    """What the search shows the graph, on its way through generated pictures."""
    views: list[Pixels] = []

    def watching(view: Pixels) -> dict[str, Array]:
        views.append(view[0])
        return packaged_graph.run(view)

    for picture in _pictures(seed):
        before = len(views)
        search(picture, watching)
        del views[before + _MOST_VIEWS :]
        if len(views) >= VIEWS:
            break
    rng = np.random.default_rng(seed)
    extremes = [np.zeros((VIEW, VIEW, 3)), np.full((VIEW, VIEW, 3), 255)]
    extremes.append(rng.integers(256, size=(VIEW, VIEW, 3)))
    return np.array(views[: VIEWS - len(extremes)] + extremes, np.uint8)


def _pictures(seed: int) -> Iterator[Pixels]:
    """Selfies, of which some are masked and some dim, and among them rooms without a face."""
    rng = np.random.default_rng(seed)
    for index, face in enumerate(drawn_faces(_FACES, seed)[0]):
        if index % 4 == 1:
            yield selfie(masked(face, tuple(rng.integers(256, size=3).tolist())), rng)
        else:
            yield selfie(face, rng) // np.uint8(3 if index % 4 == 2 else 1)
        if index % 6 == 2:
            yield room(160, 120, rng)
