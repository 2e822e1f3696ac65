"""Whether a model reads the skin's colour. One that reads only a face's features is steady too."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from export.base.records import Record
from toolkit.data.faces import Faces
from toolkit.domain.colour import Floats
from toolkit.domain.figures import Estimate
from toolkit.evaluation.intervals import ratio_estimates
from toolkit.evaluation.skin_mask import lighten, lightness, skin_mask
from toolkit.evaluation.summary import by_group
from toolkit.network.examples import batches
from toolkit.photos.align import Pixels

LIGHTER, DARKER = 5, -15  # L*; a well-exposed face has little room to get lighter

Colours = Callable[[Pixels], Floats]  # aligned faces, (n, 128, 128, 3), to Lab, (n, 3)


class Following(Record):
    """The share of a change in the skin's own L* that the answer's L* follows: 1 is all of it."""

    overall: Estimate | None  # None if no skin was found
    groups: dict[str, Estimate | None]


def measure_following(colours: Colours, faces: Faces) -> Following:
    """Ask for each face twice, with its skin made lighter and darker and nothing else touched."""
    crops = batches(faces, "Changing the skin's lightness")
    changes = [_changes(colours, batch) for _, batch in crops]
    photos = faces.rows.filter(items=["person", "group"])
    photos[["answer", "skin"]] = np.concatenate(changes)
    return Following(
        overall=_share(photos),
        groups={name: _share(part) for name, part in by_group(photos).items()},
    )


def _changes(colours: Colours, crops: Pixels) -> Floats:
    """How far each answer's L* moves, and how far its skin's did, which clipping can shorten."""
    masks = [skin_mask(crop) for crop in crops]
    lighter, darker = (
        np.stack([lighten(crop, change * mask) for crop, mask in zip(crops, masks, strict=True)])
        for change in (LIGHTER, DARKER)
    )
    changes = np.zeros((len(crops), 2))
    answers = colours(lighter)[:, 0] - colours(darker)[:, 0]
    for i, mask in enumerate(masks):
        if (skin := mask > 0.99).any():
            changes[i] = answers[i], (lightness(lighter[i]) - lightness(darker[i]))[skin].mean()
    return changes


def _share(photos: pd.DataFrame) -> Estimate | None:
    people = photos.groupby("person")[["answer", "skin"]].sum().to_numpy()
    return ratio_estimates(people[:, :1], people[:, 1:])[0] if people[:, 1].any() else None
