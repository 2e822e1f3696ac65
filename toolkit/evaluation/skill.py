"""Whether a model's answers beat one constant colour, and by more than luck."""

import numpy as np
import pandas as pd
from numpy.linalg import norm
from numpy.typing import NDArray
from scipy.optimize import minimize

from toolkit.domain.figures import Skill

_SHUFFLES = 2000


def measure_skill(
    lab: NDArray[np.float64], predicted: NDArray[np.float64], people: NDArray[np.object_]
) -> Skill:
    """Whole people are shuffled, since the photos of one person err together."""
    person, names = pd.factorize(people, sort=True)
    readings = pd.DataFrame(lab).groupby(person).mean().to_numpy()

    def error(colours: NDArray[np.float64]) -> float:
        return float(norm(predicted - colours[person], axis=1).mean())

    random, actual = np.random.default_rng(0), error(readings)
    as_good = sum(error(random.permutation(readings)) <= actual + 1e-9 for _ in range(_SHUFFLES))
    best = minimize(lambda colour: norm(lab - colour, axis=1).mean(), lab.mean(axis=0))
    return Skill(
        people=len(names),
        error=float(norm(lab - predicted, axis=1).mean()),
        constant_error=best.fun,
        luck=(1 + as_good) / (1 + _SHUFFLES),
    )
