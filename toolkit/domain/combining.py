"""Several Gaussians for one person, as one. The app packages repeat this line for line.

A photo's error is L z, where L is the Cholesky factor of its covariance and z is standard normal.
Of each part of z (L*; a* given L*; b* given both), the share `shared` is the same in all photos of
one person. Averaging removes only the rest.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.linalg import inv, norm
from numpy.typing import NDArray

from toolkit.domain.colour import Floats, cholesky

MOST_SHARED = 0.99  # at 1, a frame's weight would be infinite
UNMEASURED = (MOST_SHARED, MOST_SHARED, MOST_SHARED)  # so that Σ does not shrink on a guess

# A frame is left out if it is further from the frames' median colour than both of these.
STRAY_DELTA_E = 5.0
STRAY_FACTOR = 3.0  # times the frames' median distance from that colour

# The frames' scatter is their root mean square distance from the answer. That of one person's
# photos stays under both of these. Without the first, a wide Σ would excuse any two people.
SCATTER_DELTA_E = 6.0
SCATTER_FACTOR = 1.5  # times the root mean square error that the frames themselves expect
DOUBT_FROM = 0.75  # the share of that limit from which Σ widens

SETTLED_FRAMES = 5
SETTLED_DELTA_E = 1.0  # the mean's standard error; 1 is just perceptible


def agreeing(labs: Floats) -> NDArray[np.bool_]:
    """Which of (N, 3) colours belong together. At least half do, and of two, both."""
    distances = norm(labs - np.median(labs, axis=0), axis=1)
    return np.asarray(distances <= max(STRAY_DELTA_E, STRAY_FACTOR * float(np.median(distances))))


def combine(labs: Floats, covariances: Floats, shared: Sequence[float]) -> tuple[Floats, Floats]:
    """The weighted mean of (N, 3) colours, and its covariance."""
    common = np.asarray(shared)
    lower = np.stack([cholesky(covariance) for covariance in covariances])
    weights = inv((lower * (1 - common)) @ lower.mT)
    averaged = inv(weights.sum(axis=0))
    mean = averaged @ np.matvec(weights, labs).sum(axis=0)

    # Frames of one scene agree because they repeat one error. So the rest averages out only as far
    # as the frames scatter like independent photos, whose χ² has 3 (N - 1) degrees of freedom.
    scatter = np.vecdot(labs - mean, np.matvec(weights, labs - mean)).sum()
    independence = min(1.0, scatter / max(3 * (len(labs) - 1), 1))
    factor = averaged @ (weights @ lower).sum(axis=0)
    remaining = 1 - independence * (1 - common)
    return mean, (factor * remaining) @ factor.T + independence * averaged


def widen(
    mean: Floats, covariance: Floats, labs: Floats, covariances: Floats
) -> tuple[Floats, bool]:
    """The combined covariance, widened if the frames scatter too far; and whether they disagree.

    Frames that disagree may each be the right one, so Σ becomes that of their mixture: a single
    frame's, plus their scatter. Those that were left out of `mean` count here too.
    """
    scatter = (labs - mean).T @ (labs - mean) / len(labs)
    single = covariances.mean(axis=0)
    limit = min(SCATTER_DELTA_E, SCATTER_FACTOR * math.sqrt(single.trace()))
    share = math.sqrt(scatter.trace()) / limit
    doubt = min(max((share - DOUBT_FROM) / (1 - DOUBT_FROM), 0.0), 1.0)
    return (1 - doubt) * covariance + doubt * (single + scatter), share >= 1


def has_settled(labs: Floats, mean: Floats) -> bool:
    """Whether more frames like these would move the mean by less than can be seen."""
    count = len(labs)
    scatter = float(np.square(labs - mean).sum())
    return count >= SETTLED_FRAMES and scatter <= SETTLED_DELTA_E**2 * count * (count - 1)


def shared_error(
    errors: Floats, covariances: Floats, people: NDArray[np.object_]
) -> tuple[float, float, float] | None:
    """`shared`, from the errors of photos with readings. None unless somebody has two."""
    _, person, photos = np.unique(people, return_inverse=True, return_counts=True)
    if len(photos) == len(errors):
        return None
    z = np.linalg.solve(np.linalg.cholesky(covariances), errors[..., None])[..., 0]
    means = np.stack([np.bincount(person, part) / photos for part in z.T], axis=1)
    within = np.square(z - means[person]).sum(axis=0) / (len(z) - len(photos))
    total = np.maximum(np.square(z).mean(axis=0), np.finfo(float).tiny)
    lightness, red, yellow = np.clip(1 - within / total, 0, MOST_SHARED).round(3).tolist()
    return lightness, red, yellow
