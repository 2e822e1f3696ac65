"""What fine-tuning changed in a model, for which skin, and what came of it."""

from typing import Literal

from pydantic import Field

from toolkit.domain.coverage import Spans, describe
from toolkit.domain.verdicts import Verdicts
from toolkit_export.base.records import StrictRecord

Step = Literal["recalibrate", "affine", "head", "everything"]

# From least change to most.
STEPS: dict[Step, str] = {
    "recalibrate": "recalibrate only",
    "affine": "map to your instrument",
    "head": "tune the head",
    "everything": "tune everything",
}


class Tuning(StrictRecord):
    """`verdicts` compare the model with its start, on people who took no part in making it."""

    step: Step
    verdicts: Verdicts
    folds: int | None = None  # None if people were split into three sets instead
    # The cross-validated mean ΔE of each step that was tried. Older files hold None for one.
    errors: dict[Step, float | None] = Field(default_factory=dict)
    covered: Spans | None = None  # None in older files, whose tuning protected nobody
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)  # in Lab, added to everybody's colour

    @property
    def conclusion(self) -> str:
        overall = self.verdicts.overall
        if self.step == "recalibrate":
            verdict = (
                f"No step was shown to be better on these {overall.people} people, so the colours "
                f"are the starting model's (mean ΔE {overall.old:.2f}). Only the uncertainty "
                "is new."
            )
        else:
            verdict = (
                f"Verdict against the starting model: {overall.verdict}. On {overall.people} "
                f"people, mean ΔE went from {overall.old:.2f} to {overall.new:.2f}, a change of "
                f"{overall.change:+.2f}."
            )
        return " ".join(filter(None, [verdict, self.verdicts.obstacle, self.scope]))

    @property
    def scope(self) -> str | None:
        return None if self.covered is None else describe(self.covered, self.offset)

    @property
    def fault(self) -> str | None:
        """Why the starting model should be kept, if it should. The rise need not be certain."""
        overall = self.verdicts.overall
        if overall.change.value <= 0:
            return None
        return (
            f"This model errs more than the one that it started from on its {overall.people} test "
            f"people (ΔE {overall.new:.2f} against {overall.old:.2f}). Keep the starting model, or "
            "check the readings and add people."
        )
