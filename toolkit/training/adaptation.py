"""Corrections to a model's colours that a few people suffice for."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy.optimize import nnls
from scipy.stats import linregress
from torch import Tensor

from toolkit.data.faces import Faces
from toolkit.domain.colour import Floats
from toolkit.network.examples import features_of
from toolkit.network.heads import TYPICAL_LAB, Head
from toolkit.network.skin_net import INFERENCE_BATCH, SkinNet
from toolkit.simulator.people import usual_colour
from toolkit.training.augmentation.anatomy import anatomy
from toolkit.training.augmentation.views import new_views
from toolkit.training.fair_flag import LIGHTNESS_EDGES

# People's errors have a σ of about 4, and a gain is expected within about 0.25 of 1.
AFFINE_PRIOR = (4 / 0.25) ** 2
HEAD_PRIOR = 10.0  # leaving the head as it is counts like this many people
STEADINESS = 2.0  # what a change under another light costs, against an error of the same size
RELIT_VIEWS = 384
MOST_FOLLOWED = 0.7  # of a difference in L*; a narrow study can show more by chance

Change = tuple[Floats, Floats]  # weights (3, width) on the features, and a constant; both in Lab


@dataclass(frozen=True)
class Lesson:
    """Each photo's features, the starting model's answer, the reading and the person.

    Each row of `lighter` is how the features move with L* in other photos; see `lighter_of`.
    """

    features: Floats
    answers: Floats
    lab: Floats
    people: NDArray[np.object_]
    lighter: Floats


def instrument_offset(lesson: Lesson) -> Floats:
    """As much of the mean error as the model's own bias and chance cannot explain.

    A model draws its answers towards typical skin, in L* and in hue. So dark people alone look like
    an instrument that reads dark, and passing that on would ruin everybody else. Leaning to zero,
    this leaves others short of the instrument's scale rather than moving them away from it.
    """
    share = _shares(lesson.lab, lesson.people)
    errors = lesson.lab - lesson.answers
    error, answer = (np.average(part, axis=0, weights=share) for part in (errors, lesson.answers))
    by_person = pd.DataFrame((errors - error) * share[:, None]).groupby(lesson.people).sum()
    chance = np.linalg.norm(by_person, axis=0) / share.sum()  # the mean's standard error
    bias = np.average(usual_colour(lesson.lab[:, 0]), axis=0, weights=share) - answer
    bias[0] = (1 - _followed(lesson)) * (answer[0] + error[0] - TYPICAL_LAB[0])
    return np.asarray(error - error.clip(bias.clip(max=0) - chance, bias.clip(min=0) + chance))


def map_to_instrument(head: Head, lesson: Lesson) -> Change:
    """The affine map of the head's colours, near the identity, that best gives the readings."""
    to_lab = (head.mean.linear.weight * head.mean.spread.T).numpy(force=True)
    return _regress(lesson, lesson.lab - lesson.answers, to_lab, AFFINE_PRIOR * np.eye(3))


def tune_head(head: Head, lesson: Lesson, wobble: Floats) -> Change:
    """Go on from the affine map with all the features, but only by what holds under other lights.

    `wobble` comes from `wobble_of`. Without it, one studio's even light would teach the head to
    read skin from brightness.
    """
    weights, _ = map_to_instrument(head, lesson)
    spread = np.cov(lesson.features.T, bias=True)
    each = np.eye(len(spread))
    spread += (0.1 * spread.diagonal().mean() + 1e-9) * each  # for idle features
    penalty = HEAD_PRIOR * spread + STEADINESS * len(set(lesson.people)) * wobble
    errors = lesson.lab - lesson.answers - lesson.features @ weights.T
    more, constant = _regress(lesson, errors, each, penalty)
    return weights + more, constant


@torch.no_grad()
def wobble_of(network: SkinNet, photos: Faces, features: Tensor, seed: int) -> Floats:
    """The covariance of the change in a photo's `features` under another light and camera."""
    face, changes = anatomy(network.trunk.window, network.device), []
    torch.manual_seed(seed)
    for batch in torch.randint(len(photos), (RELIT_VIEWS,)).split(INFERENCE_BATCH):
        views = new_views(torch.tensor(photos.crops(batch.numpy())), face)
        changes.append(network.trunk.read(views) - features[batch])
    return np.cov(torch.cat(changes).numpy().T, dtype=np.float64)


@torch.no_grad()
def lighter_of(network: SkinNet, photos: Faces) -> tuple[float, ...]:
    """Each feature's covariance with the L* that the network answers, over these photos.

    A study's photos may lack the cues that tell dark from light in the photos that the model
    learned from. This is all that the study needs of those photos to keep them apart.
    """
    features = features_of(network, photos, "Noting what tells dark from light")
    lightness = network.head.mean(features)[:, 0]
    return tuple(((lightness - lightness.mean()) @ features / len(features)).tolist())


def _followed(lesson: Lesson) -> float:
    """The share of a difference in L* between people that the answers are shown to follow."""
    photos = pd.DataFrame({"reading": lesson.lab[:, 0], "answer": lesson.answers[:, 0]})
    people = photos.groupby(lesson.people).mean()
    if people["reading"].nunique() < 3:
        return 0.0
    line = linregress(people["reading"], people["answer"])
    return float(np.clip(line.slope - line.stderr, 0, MOST_FOLLOWED))


def _regress(lesson: Lesson, errors: Floats, basis: Floats, penalty: Floats) -> Change:
    """Ridge regression of `errors` on those sums of features that are the rows of `basis`.

    It may not bring the answers for dark and light skin closer together, in the study's photos or
    in those of `lighter`. That would lower the mean error of a study with few dark people, at those
    people's cost.
    """
    inputs, share = lesson.features @ basis.T, _shares(lesson.lab, lesson.people)
    centre = np.average(inputs, axis=0, weights=share)
    weighted = (inputs - centre).T * share
    inverse = np.linalg.inv(weighted @ (inputs - centre) + penalty)
    weights = (inverse @ weighted @ errors).T
    # The best weights for L* with `lighter @ weights >= 0`, by their Lagrange multipliers.
    lighter = np.vstack([weighted @ lesson.lab[:, 0], lesson.lighter @ basis.T])
    root = np.linalg.cholesky(inverse)
    multipliers, _ = nnls((lighter @ root).T, -np.linalg.solve(root, weights[0]))
    weights[0] += inverse @ (multipliers @ lighter)
    return weights @ basis, np.average(errors, axis=0, weights=share) - weights @ centre


def _shares(lab: Floats, people: NDArray[np.object_]) -> Floats:
    """Each photo's weight. People weigh 1 on average, and more where their lightness is rare.

    The square root is a compromise: with equal bands, two or three people would decide the fit.
    """
    person, band = pd.factorize(people)[0], np.digitize(lab[:, 0], LIGHTNESS_EDGES)
    share = 1 / np.bincount(person)[person]
    share /= np.sqrt(np.bincount(band, share)[band])
    return np.asarray(share * (person.max() + 1) / share.sum())
