"""Trust Score (Jiang et al.): does a nearest-neighbour classifier agree?"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.neighbors import NearestNeighbors

from toolkit_export.base.errors import InputError

_COINCIDENT = 1e-12  # a distance that stands in for zero


class TrustScore:
    """The distance to the nearest other class over the distance to the predicted one.

    Features are (N, D) with labels (N,), or (N, C, H, W) with labels (N, H, W). The density filter
    drops the share `alpha` of each class whose ball of `k` points is widest.
    """

    def __init__(
        self, features: ArrayLike, labels: ArrayLike, k: int = 10, alpha: float = 0.1
    ) -> None:
        points, classes = _points(features, labels)
        self.classes = np.unique(classes)
        if len(self.classes) < 2:
            raise InputError("Trust Score needs examples of at least two classes.")
        self._dense = [
            NearestNeighbors(n_neighbors=1).fit(high_density_set(points[classes == c], k, alpha))
            for c in self.classes
        ]

    def __call__(self, features: ArrayLike, predicted: ArrayLike) -> NDArray[np.float64]:
        """Scores in the shape of `predicted`. A class that was never seen gets no trust."""
        points, classes = _points(features, predicted)
        distance = np.hstack([dense.kneighbors(points)[0] for dense in self._dense])
        own = classes[:, None] == self.classes
        to_own = np.where(own, distance, np.inf).min(1)
        to_other = np.where(own, np.inf, distance).min(1)
        score = to_other / np.maximum(to_own, _COINCIDENT)
        return np.asarray(score, np.float64).reshape(np.shape(predicted))


def high_density_set(points: NDArray[np.float32], k: int, alpha: float) -> NDArray[np.float32]:
    """The points but for at most the share `alpha` that lie in the sparsest places."""
    if alpha == 0:
        return points
    neighbours = NearestNeighbors(n_neighbors=min(k, len(points))).fit(points)
    radius = neighbours.kneighbors(points)[0][:, -1]
    dense: NDArray[np.bool_] = radius <= np.quantile(radius, 1 - alpha, method="inverted_cdf")
    return points[dense]


def _points(
    features: ArrayLike, classes: ArrayLike
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """One row for each case, or for each pixel."""
    values, labels = np.asarray(features, np.float32), np.asarray(classes, np.int64)
    per_pixel = labels.ndim > 1
    if len(values) != len(labels) or (per_pixel and values.shape[2:] != labels.shape[1:]):
        raise InputError(
            f"Features of shape {values.shape} do not match classes of shape {labels.shape}. "
            "Give one feature vector for each case, or each pixel."
        )
    rows = np.moveaxis(values, 1, -1) if per_pixel else values
    return rows.reshape(labels.size, -1), labels.ravel()
