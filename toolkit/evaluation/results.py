"""What `evaluate` and `compare` return, and what their `--json` prints."""

import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, computed_field

from toolkit.domain.figures import Estimate, Summary
from toolkit.domain.verdicts import Verdicts
from toolkit.evaluation.agreement import Agreement
from toolkit.evaluation.consistency import Consistency
from toolkit.evaluation.paired import UNSEEN
from toolkit_export.base.files import checksum
from toolkit_export.base.records import Record
from toolkit_export.bundle.verdict import Judgement, Status, worst_status

SHARES = ("flagged", "bar_reaches", "coverage_90")  # the measures that a model's doubt sets


class Origin(Record):
    """Which manifest was read, and when. Its folder is left out, since that can name a person."""

    manifest: str
    sha256: str
    date: datetime.date

    @classmethod
    def of(cls, manifest: Path) -> Self:
        return cls(manifest=manifest.name, sha256=checksum(manifest), date=datetime.date.today())


class Gate(Judgement):
    """A limit, and the figure that was held to it."""

    option: str
    limit: float
    value: float | None
    detail: str

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Status:
        return super().status

    def __str__(self) -> str:
        return f"{self.option} {self.limit:g}: {self.status}. {self.detail}"


class FailureScore(Record):
    """How well one score tells right bands from wrong ones."""

    auroc: Estimate
    aupr_error: float
    aupr_success: float
    fpr_at_95_tpr: float


class WrongBands(Record):
    """The share of photos whose likeliest band is wrong, and its predictors, best first."""

    share: Estimate
    predictors: dict[str, FailureScore]


class Change(Record):
    """The new model minus the old, on the same photos."""

    people: int
    old_delta_e: Estimate
    new_delta_e: Estimate
    delta_e_change: Estimate
    colour_shift: Estimate  # ΔE between the two models' answers
    coverage_90_change: Estimate | None = None
    flagged_change: Estimate | None = None
    shade_changed: Estimate | None = None  # share of photos whose first shade differs


class ShadeChange(Record):
    """A person whose most frequent first shade differs between the two models."""

    person: str
    band: str
    old: str
    new: str


class Upgrade(Record):
    """What replacing the old model changes. `shade_changes` needs a catalogue."""

    old_model: str
    overall: Change
    bands: dict[str, Change]
    shade_changes: list[ShadeChange] | None


class Against(Verdicts):
    """The verdict on replacing the old model: by accuracy or, without readings, by consistency."""

    old_model: str
    basis: Literal["accuracy", "consistency"]
    colour_shift: float  # mean ΔE between the two models' answers
    old_may_have_seen_them: bool  # it is a bundle, and its checkpoint was not at hand
    old_agreement: Estimate | None = None  # in L*
    old_shares: dict[str, Estimate] | None = None  # those of `SHARES` that it has

    @property
    def same_colours(self) -> bool:
        """Whether the two models' answers are too close to be told apart, in any band."""
        judged = (one.verdict != "cannot tell" for one in (self.overall, *self.bands.values()))
        return self.colour_shift < UNSEEN and not any(judged)


class Evaluation(Record):
    """Without readings there is no `summary`, and `baselines` is empty."""

    model: str
    origin: Origin | None = None
    seen_people: int  # left out, because a model trained or calibrated on them
    seen_photos: int
    photos_without_face: int
    verdict: Against | None = None
    summary: Summary | None = None
    baselines: dict[str, Summary] = Field(default_factory=dict)
    wrong_bands: WrongBands | None = None
    upgrade: Upgrade | None = None
    consistency: Consistency
    agreement: Agreement
    gates: list[Gate]

    @property
    def passed(self) -> bool:
        """Whether every limit that was set was measured and met."""
        return worst_status(self.gates) == "passed"


class MethodResult(Record):
    """One method over all test folds."""

    summary: Summary
    fold_delta_e: list[float]
    excess_error: Estimate  # mean ΔE above that of plain regression, as a share of the latter
    median_ms: float  # for one aligned face
    p95_ms: float


class Comparison(Record):
    origin: Origin | None = None
    folds: int
    recipe: str
    epochs: int
    seed: int
    photos_without_face: int
    timed_on: str
    methods: dict[str, MethodResult]
    baselines: dict[str, Summary]

    @property
    def summaries(self) -> dict[str, Summary]:
        """Those of the methods, and then of the baselines."""
        return {name: method.summary for name, method in self.methods.items()} | self.baselines
