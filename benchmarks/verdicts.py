"""How often two equal models are called better or worse, in simulated studies of errors alone."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import typer
from numpy.random import Generator

from toolkit.domain.colour import Floats
from toolkit.domain.verdicts import Verdicts
from toolkit.evaluation.paired import verdicts_by_band
from toolkit.evaluation.steadiness import compare_steadiness
from toolkit_export.base.console import track

Study = Callable[[Generator, int], Verdicts]


def with_readings(random: Generator, people: int, gain: float = 0, skew: bool = False) -> Verdicts:
    """`skew` keeps the mean error, with small gains for most people and large losses for few."""
    person = np.repeat(np.arange(people), random.integers(1, 11, people))
    old, new = np.linalg.norm(_errors(random, person), axis=2)
    if skew:
        new = old + (random.exponential(1, people) - 1)[person] + random.normal(0, 1, len(person))
    band = random.choice(["light", "tan", "dark"], people, p=[0.5, 0.3, 0.2])[person]
    pairs = pd.DataFrame({"old": old, "new": new - gain, "person": person, "band": band})
    return verdicts_by_band(pairs)


def without_readings(random: Generator, people: int) -> Verdicts:
    person = np.repeat(np.arange(people), random.integers(2, 11, people))
    old, new = random.normal([58, 12, 16], [7, 2, 2], (people, 3))[person] + _errors(random, person)
    return compare_steadiness(old, new, person.astype(object))


def verdict_rates(study: Study, people: int, studies: int) -> tuple[float, float]:
    """The shares of studies with a verdict overall, and with one overall or in any band."""
    random, given = np.random.default_rng(people), np.zeros(2)
    for _ in track(range(studies), f"Studies of {people} people"):
        found = study(random, people)
        told = [one.verdict != "cannot tell" for one in (found.overall, *found.bands.values())]
        given += told[0], any(told)
    return given[0] / studies, given[1] / studies


def _errors(random: Generator, person: np.ndarray) -> Floats:
    """Two models' errors, (2, photos, 3): by person and by photo, partly shared and partly not."""

    def part(by_person: float, by_photo: float) -> Floats:
        own = random.normal(0, by_person, (person.max() + 1, 3))
        return np.asarray(own[person] + random.normal(0, by_photo, (len(person), 3)))

    return part(2, 1.5) + np.stack([part(1.5, 1), part(1.5, 1)])


def main(studies: int = 2000) -> None:
    """Print a Markdown table."""
    rows: dict[str, Study] = {
        "Equal models": with_readings,
        "Equal on average, but far worse for a few people": partial(with_readings, skew=True),
        "Equal models, without readings": without_readings,
        "One is better by ΔE 0.5": partial(with_readings, gain=0.5),
    }
    print("| | 15 people | 30 people |\n|---|---|---|")
    for name, study in rows.items():
        cells = ["{:.1%} ({:.1%})".format(*verdict_rates(study, n, studies)) for n in (15, 30)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
