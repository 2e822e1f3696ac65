"""The photos that a report shows one by one: the paper's figures 3 and 4.

Unless faces are asked for, a photo is stood in for by the apparent colour of its cheeks.
"""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from PIL import Image

from toolkit.data.faces import Faces
from toolkit.domain.bar import colour_at, colour_bar
from toolkit.domain.colour import Floats, lab_to_srgb, sigma_along
from toolkit.domain.prediction import hex_colour
from toolkit.evaluation import metrics
from toolkit.evaluation.scoring import Scored
from toolkit.network.checkpoint_info import Epoch
from toolkit.network.heads import Method

SLIDER_STOPS = 51


@dataclass(frozen=True)
class Material:
    """The photos and predictions behind a report's pictures."""

    faces: Faces
    cheeks: Floats
    methods: Mapping[Method, Scored]
    histories: Mapping[Method, Sequence[Epoch]]
    show_faces: bool


@dataclass(frozen=True)
class Example:
    """One photo. Colours are CSS hex, and `face` is a data address."""

    band: str
    face: str | None
    cheek: str
    predicted: str
    measured: str
    delta_e: float
    det: float


@dataclass(frozen=True)
class Bar:
    """The colour, Lab and ΔE to the measured colour at each stop of the slider."""

    method: str
    colours: list[str]
    labs: list[str]
    errors: list[str]


def typical_people(photos: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each band, the photos of the person with the median error: neither showcase nor freak."""
    chosen = {}
    for band, part in photos.groupby("band", observed=True):
        errors = part.groupby("person", observed=True)["delta_e"].agg(["mean", "size"])
        several = errors[errors["size"] >= errors["size"].median()].sort_values("mean")
        chosen[str(band)] = part[part["person"] == several.index[len(several) // 2]]
    return chosen


def example(material: Material, scored: Scored, photo: int) -> Example:
    row = scored.photos.iloc[photo]
    colours = material.cheeks[photo], scored.predictions.mean[photo], material.faces.lab[photo]
    cheek, predicted, measured = _css(np.stack(colours))
    face = _jpeg(material.faces, photo) if material.show_faces else None
    det = float(np.exp(row["log_det"]))
    return Example(row["band"], face, cheek, predicted, measured, row["delta_e"], det)


def bars(material: Material, photo: int) -> list[Bar]:
    """The colour bar of each method that has a direction."""
    found = []
    for method, scored in material.methods.items():
        mean, covariance = scored.predictions.mean[photo], scored.predictions.covariance
        axis = None if covariance is None else metrics.main_axis(covariance[[photo]])
        if covariance is not None and axis is not None:
            bar = colour_bar(
                mean, axis[0], sigma_along(axis[0], covariance[photo]), scored.bar_length
            )
            stops = np.array([colour_at(bar, at) for at in np.linspace(-1, 1, SLIDER_STOPS)])
            errors = np.linalg.norm(stops - material.faces.lab[photo], axis=1)
            labs = ["L* {:.1f}, a* {:.1f}, b* {:.1f}".format(*lab) for lab in stops]
            found.append(Bar(method, _css(stops), labs, [f"{error:.2f}" for error in errors]))
    return found


def _css(lab: Floats) -> list[str]:
    return [hex_colour(colour) for colour in lab_to_srgb(lab)]


def _jpeg(faces: Faces, photo: int) -> str:
    picture = io.BytesIO()
    Image.fromarray(faces.crops([photo])[0]).save(picture, "JPEG", quality=92)
    return "data:image/jpeg;base64," + base64.b64encode(picture.getvalue()).decode()
