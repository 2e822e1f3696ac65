"""What a model has to beat. Each baseline is fitted on other people than those it is scored on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from toolkit.data.faces import Faces
from toolkit.domain.colour import Floats, srgb_to_lab
from toolkit.evaluation.scoring import Predictions, Scored, Truth, score
from toolkit.network.examples import batches
from toolkit.network.gaussian import rescale

CONSTANT_COLOUR = "constant colour"
CHEEK_PIXELS = "cheek pixels"
CONSTANT_COVARIANCE = "constant covariance"

FOLDS = 10

_CHEEKS = (68, 40), (68, 76)  # below each eye, clear of the nose, the lower lid and the hair


def median_pixels(faces: Faces, corners: Sequence[tuple[int, int]], side: int) -> Floats:
    """Each face's median sRGB, 0-1, in the squares that have these top left corners."""
    median = np.empty((len(faces), 3))
    for place, crops in batches(faces, "Reading the skin"):
        patches = [crops[:, top : top + side, left : left + side] for top, left in corners]
        median[place] = np.median(np.concatenate(patches, axis=1), axis=(1, 2))
    return median / 255


def cheek_colours(faces: Faces) -> Floats:
    """Each face's apparent Lab."""
    return srgb_to_lab(median_pixels(faces, _CHEEKS, 12))


def score_baselines(
    truth: Truth, cheeks: Floats, model_mean: Floats, bar_length: float | None = None
) -> dict[str, Scored]:
    """A constant colour, cheek pixels through an affine map, and the model's own colour with one
    covariance for all photos. There must be at least two people."""
    fold = pd.factorize(truth.people, sort=True)[0] % FOLDS
    features = np.column_stack([cheeks, np.ones(len(cheeks))])
    error = truth.lab - model_mean
    constant, mapped = np.empty_like(truth.lab), np.empty_like(truth.lab)
    covariance = np.empty((len(error), 3, 3))
    for held_out in (fold == index for index in np.unique(fold)):
        rest = ~held_out
        constant[held_out] = truth.lab[rest].mean(axis=0)
        mapped[held_out] = features[held_out] @ np.linalg.lstsq(features[rest], truth.lab[rest])[0]
        covariance[held_out] = error[rest].T @ error[rest] / rest.sum()
    one_covariance = score(truth, Predictions(model_mean, rescale(covariance, 1)), bar_length)
    # It differs only between folds, so any order that it put photos in would be an artefact.
    ranks = one_covariance.photos.filter(regex="^(surest_|log_det|probability_close)").columns
    unranked = one_covariance.photos.drop(columns=ranks)
    return {
        CONSTANT_COLOUR: score(truth, Predictions(constant)),
        CHEEK_PIXELS: score(truth, Predictions(mapped)),
        CONSTANT_COVARIANCE: replace(one_covariance, photos=unranked),
    }
