"""How one model compares with another, as checkpoints store it and evaluations report it."""

from typing import Literal

from toolkit.domain.figures import Estimate
from toolkit_export.base.records import Record

Word = Literal["better", "worse", "cannot tell"]


class Difference(Record):
    """The new model's mean error minus the old one's. Below zero, the new one is better."""

    verdict: Word
    people: int
    old: float
    new: float
    change: Estimate  # no interval where the people are too few for any verdict
    more_people: int | None  # about how many would settle it; 0 if none are needed


class Verdicts(Record):
    """A band with nobody is absent. `obstacle` says why errors could not be compared."""

    overall: Difference
    bands: dict[str, Difference]
    obstacle: str | None = None
