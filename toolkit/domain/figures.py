"""A model's measured figures, as checkpoints store them and evaluations report them."""

from toolkit_export.base.records import Record, StrictRecord

FEWEST_PEOPLE = 5  # with fewer, resampling gives intervals that are far too narrow
MOST_LUCK = 0.025


class Estimate(Record):
    """A figure and its 95% interval, which is absent when too few people stand behind it."""

    value: float
    low: float | None = None
    high: float | None = None

    def __format__(self, spec: str) -> str:
        """`f"{estimate:.2f}"` gives `3.54 (3.41 to 3.68)`."""
        if self.low is None or self.high is None:
            return format(self.value, spec)
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"

    def is_above(self, limit: float) -> bool:
        """Whether its whole interval is."""
        return self.low is not None and self.low > limit

    def is_below(self, limit: float) -> bool:
        return self.high is not None and self.high < limit


class Scores(Record):
    """Means over a set of photos; None where the model or the data does not allow a measure."""

    photos: int
    people: int
    delta_e: Estimate  # CIE76
    delta_e2000: Estimate
    lightness_bias: Estimate  # predicted minus measured L*
    log_likelihood: Estimate | None = None
    auc: Estimate | None = None  # of equation 10 as a predictor of ΔE < 1; 0-1
    angle: Estimate | None = None  # degrees
    coverage_50: Estimate | None = None  # 0-1, as are the next three
    coverage_90: Estimate | None = None
    coverage_95: Estimate | None = None
    flagged: Estimate | None = None
    bar_error: Estimate | None = None  # ΔE after the best move along the bar
    bar_reaches: Estimate | None = None  # the point of the axis nearest to the reading; 0-1
    # Error against recall: the ΔE of those photos that are among the surest 25, 50 and 75% of all,
    # by |Σ| and by equation 10. Every band and group has the same thresholds, as in an app.
    surest_25_by_det: Estimate | None = None
    surest_50_by_det: Estimate | None = None
    surest_75_by_det: Estimate | None = None
    surest_25_by_eq10: Estimate | None = None
    surest_50_by_eq10: Estimate | None = None
    surest_75_by_eq10: Estimate | None = None
    nearest_in_first_3: Estimate | None = None  # the catalogue's nearest shade to the reading; 0-1
    shade_delta_e: Estimate | None = None  # this and the rest: of the manifest's `best_shade`
    shade_log_likelihood: Estimate | None = None
    rank_by_likelihood: Estimate | None = None
    rank_by_distance: Estimate | None = None
    best_in_first_3: Estimate | None = None  # 0-1


class Summary(Record):
    """Bands are those of the measured colour, light to dark; one with no photos is absent."""

    overall: Scores
    bands: dict[str, Scores]
    groups: dict[str, Scores]


class Skill(StrictRecord):
    """Mean ΔE on people whom the model has not seen."""

    people: int
    error: float
    constant_error: float  # of the one colour that suits these very people best
    luck: float  # the share of shuffles of the readings among people that the model fits as well
    narrow: bool = False  # they lack some skin that the model serves, so their constant is no rival

    @property
    def fault(self) -> str | None:
        """Why the model does not count as better than a constant, if it does not."""
        figures = f"ΔE {self.error:.2f} against {self.constant_error:.2f}"
        if self.people < FEWEST_PEOPLE:
            return (
                f"{self.people} test people are too few to show that this model beats a constant "
                f"colour ({figures}). It takes at least {FEWEST_PEOPLE}: add people."
            )
        if self.error >= self.constant_error and not self.narrow:
            return (
                f"This model is no better than a constant colour on its {self.people} test people "
                f"({figures}). Check that the readings differ between people and belong to the "
                "photos, and give it more people or epochs."
            )
        if self.luck > MOST_LUCK:
            return (
                f"This model is not shown to beat a constant colour on its {self.people} test "
                f"people ({figures}): it fits shuffled readings as well in {self.luck:.1%} of "
                f"tries, and the limit is {MOST_LUCK:.1%}. Check that the readings belong to the "
                "photos, and add people, from dark to light."
            )
        return None
