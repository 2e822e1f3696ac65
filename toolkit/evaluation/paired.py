"""Whether one model is better than another, from their errors on the same photos.

If two models are equal, swapping their names for any one person changes nothing. The interval
holds the differences that such swaps cannot rule out, which are the middle of the mean differences
of random halves of the people (Hartigan's subsample method). Unlike the percentile bootstrap's,
it is not too narrow for a dozen people.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from toolkit.domain.bands import BANDS
from toolkit.domain.colour import Floats
from toolkit.domain.figures import FEWEST_PEOPLE, Estimate
from toolkit.domain.verdicts import Difference, Verdicts, Word

RISK = 0.05  # of a false verdict overall; the bands share as much again
NEGLIGIBLE = 0.05  # ΔE; a difference that is surely smaller gets no verdict, however steady
UNSEEN = 0.1  # ΔE, a tenth of what can just be seen; rounding to int8 moves a colour about so far
WORTH_FINDING = 0.25  # ΔE; nobody is asked to add people to find a smaller difference

_POWER = 0.8  # the chance that the people asked for settle it
_HALVES = 2**12 - 1  # every non-empty subset of up to 12 people
_BLOCK = 256  # people drawn at a time, so that memory stays flat


def paired_difference(
    old: ArrayLike, new: ArrayLike, people: ArrayLike, risk: float = RISK, least: float = 0
) -> Difference:
    """Compare two models' errors, one a photo.

    `risk` is the chance of a false verdict, and a mean difference under `least` gets none.
    """
    errors = pd.DataFrame({"old": np.asarray(old, float), "new": np.asarray(new, float)})
    if errors.empty or not np.isfinite(errors.to_numpy()).all():
        raise ValueError("Both models need a finite error for each of one or more photos.")
    by_person = (errors["new"] - errors["old"]).groupby(np.asarray(people))
    sums, counts = by_person.sum().to_numpy(), by_person.size().to_numpy(float)
    change = _interval(sums, counts, risk)
    verdict: Word = "cannot tell"
    if change.low is not None and change.high is not None and abs(change.value) >= least:
        if change.high < 0 and change.low < -NEGLIGIBLE:
            verdict = "better"
        elif change.low > 0 and change.high > NEGLIGIBLE:
            verdict = "worse"
    more: int | None = 0
    if change.low is None:
        more = None
    elif verdict == "cannot tell":
        more = more_people(change, len(sums), max(abs(change.value), WORTH_FINDING), risk)
        more = max(more, int(abs(change.value) > WORTH_FINDING))
    means = errors.mean()
    return Difference(
        verdict=verdict,
        people=len(sums),
        old=means["old"],
        new=means["new"],
        change=change,
        more_people=more,
    )


def paired_verdicts(overall: pd.DataFrame, bands: Mapping[str, pd.DataFrame]) -> Verdicts:
    """The verdicts that users are told. Each table has the columns `old`, `new` and `person`.

    The bands that are large enough to be judged share one `RISK` (Bonferroni), or one of six would
    often look better or worse by chance.
    """

    # Models that err alike on every photo would do so on more people's too.
    largest = (overall["new"] - overall["old"]).abs().max()
    alike = largest < NEGLIGIBLE and overall["person"].nunique() >= fewest_people()

    def compare(pairs: pd.DataFrame, risk: float) -> Difference:
        found = paired_difference(pairs["old"], pairs["new"], pairs["person"], risk, least=UNSEEN)
        return found.model_copy(update={"more_people": 0}) if alike else found

    whole = compare(overall, RISK)
    judged = sum(part["person"].nunique() >= fewest_people(RISK) for part in bands.values())
    risk = RISK / max(judged, 1)
    found = {}
    for band, part in bands.items():
        found[band] = one = compare(part, risk)
        if one.more_people is None and whole.change.low is not None:
            # So few people say little about how people vary, so all the people stand in for them.
            seen = one if one.people >= FEWEST_PEOPLE else whole
            size, later = max(abs(seen.change.value), WORTH_FINDING), RISK / len(BANDS)
            needed = _people_needed(_deviation(whole.change, whole.people, RISK), size, later)
            found[band] = one.model_copy(update={"more_people": _rough(needed - one.people)})
    return Verdicts(overall=whole, bands=found)


def verdicts_by_band(pairs: pd.DataFrame) -> Verdicts:
    """`paired_verdicts` of one table that has `band` too."""
    bands = pairs.groupby("band", observed=True)
    return paired_verdicts(pairs, {str(band): part for band, part in bands})


def fewest_people(risk: float = RISK) -> int:
    """With fewer, everybody gains or everybody loses by chance more often than `risk`."""
    return math.ceil(math.log2(2 / risk))


def more_people(change: Estimate, people: int, size: float, risk: float = RISK) -> int:
    """About how many more people like these would show a difference of `size`."""
    return _rough(_people_needed(_deviation(change, people, risk), size, risk) - people)


def _interval(sums: Floats, counts: Floats, risk: float) -> Estimate:
    """`sums` and `counts` are each person's total difference and number of photos."""
    people, value = len(sums), sums.sum() / counts.sum()
    if people < fewest_people(risk):
        return Estimate(value=value)
    own = np.column_stack([sums, counts])
    if 2**people - 1 <= _HALVES:
        totals = ((np.arange(2**people)[:, None] >> np.arange(people)) & 1) @ own
    else:
        random, blocks = np.random.default_rng(0), np.split(own, range(_BLOCK, people, _BLOCK))
        totals = np.zeros((_HALVES, 2))
        for block in blocks:
            totals += random.integers(2, size=(_HALVES, len(block)), dtype=bool) @ block
    totals = totals[totals[:, 1] > 0]
    means = np.sort(totals[:, 0] / totals[:, 1])
    outside = max(1, int(risk / 2 * (len(means) + 1)))
    return Estimate(value=value, low=means[outside - 1], high=means[-outside])


def _deviation(change: Estimate, people: int, risk: float) -> float:
    """The standard deviation between people that gives an interval of this width."""
    assert change.low is not None and change.high is not None
    student = special.stdtrit(people - 1, 1 - risk / 2)
    return float((change.high - change.low) / 2 / student * math.sqrt(people))


def _people_needed(deviation: float, size: float, risk: float) -> int:
    """The sample size of a paired t-test, with Guenther's term for small samples."""
    sure = special.ndtri(1 - risk / 2)
    needed = ((sure + special.ndtri(_POWER)) * deviation / size) ** 2 + sure**2 / 2
    return max(math.ceil(needed), fewest_people(risk))


def _rough(people: int) -> int:
    """Rounded up to a figure that claims no precision."""
    if people <= 10:
        return max(people, 0)
    step = max(5, 10 ** (int(math.log10(people)) - 1))
    return int(step * math.ceil(people / step))
