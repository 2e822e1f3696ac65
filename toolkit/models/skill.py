"""Whether a model's answers beat one constant colour, and by more than luck."""

import numpy as np
import pandas as pd
from numpy.linalg import norm
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy.optimize import minimize

from toolkit.evaluation.intervals import FEWEST_PEOPLE

MOST_LUCK = 0.025
_SHUFFLES = 2000


class Skill(BaseModel):
    """Mean ΔE on people whom the model has not seen."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    people: int
    error: float
    constant_error: float  # of the one colour that suits these very people best
    luck: float  # the share of shuffles of the readings among people that the model fits as well

    @property
    def fault(self) -> str | None:
        """Why the model does not count as better than a constant, if it does not."""
        figures = f"ΔE {self.error:.2f} against {self.constant_error:.2f}"
        if self.people < FEWEST_PEOPLE:
            return (
                f"{self.people} test people are too few to show that this model beats a constant "
                f"colour ({figures}). It takes at least {FEWEST_PEOPLE}: add people."
            )
        if self.error >= self.constant_error:
            return (
                f"This model is no better than a constant colour on its {self.people} test people "
                f"({figures}). Check that the readings differ between people and belong to the "
                "photos, and give it more people or epochs."
            )
        if self.luck > MOST_LUCK:
            return (
                f"This model's lead over a constant colour on its {self.people} test people "
                f"({figures}) may be luck: it fits shuffled readings as well in {self.luck:.1%} of "
                f"tries, and the limit is {MOST_LUCK:.1%}. Check that the readings belong to the "
                "photos, and give it more people or epochs."
            )
        return None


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
