"""What was measured of a file, and where: as a bundle stores it and a check reports it."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field, PositiveInt

from toolkit_export.base.errors import GateError, UnavailableError
from toolkit_export.base.records import Record
from toolkit_export.contract import Precision
from toolkit_export.formats import Target

REFERENCE_CASES = "reference cases"
Status = Literal["passed", "failed", "not run"]
EXIT_CODES = {"passed": 0, "not run": UnavailableError.exit_code, "failed": GateError.exit_code}
Execution = Literal["device", "native", "emulated", "interpreted"]
Arithmetic = Literal["float32", "float16"]


class Setting(Record):
    """Where and how a file ran."""

    lane: str  # "host", "arm-a53", ...; a phone writes "android" or "ios"
    device: str
    runtime: str  # with its version
    accelerator: str  # "cpu", "gpu", "neural-engine", ...
    arithmetic: Arithmetic  # of the float operations
    execution: Execution
    threads: PositiveInt | None = None


class Finding(Record):
    """One measure of one output beside its limit."""

    output: str
    measure: str
    value: float
    limit: float
    worst_case: int | str | None = None  # its index among the cases, or its name

    @property
    def passed(self) -> bool:
        return self.value <= self.limit

    @property
    def name(self) -> str:
        """Without the place that a measure may end in, which differs between runs."""
        measure = self.measure.partition(" (at ")[0]
        measure = measure.replace("99th percentile", "p99").replace("largest", "max")
        return f"{self.output} {measure}"

    def __str__(self) -> str:
        worst = "" if self.worst_case is None else f"; worst case {self.worst_case}"
        return f"{self.output}: {self.measure} is {self.value:.4g}, limit {self.limit:.4g}{worst}"


class Judgement(Record):
    """The outcome of any gate. What measured nothing was not run, and that is never a pass."""

    findings: list[Finding] = Field(default_factory=list)
    faults: list[str] = Field(default_factory=list)
    why_not_run: str | None = None

    @property
    def failures(self) -> list[str]:
        return [*self.faults, *(str(finding) for finding in self.findings if not finding.passed)]

    @property
    def status(self) -> Status:
        if self.failures:
            return "failed"
        return "passed" if self.findings and not self.why_not_run else "not run"


class FileLabel(Record):
    """Which file of a bundle is meant."""

    model: str = ""  # its name, where the bundle holds several
    target: Target
    precision: Precision

    @property
    def file(self) -> str:
        """For instance "tflite int8", or "FaceFinder tflite int8"."""
        return f"{self.model} {self.target} {self.precision}".lstrip()


class Verdict(Judgement, FileLabel):
    lane: str
    setting: Setting | None = None  # None when not run
    cases: int = 0
    judged_on: str = REFERENCE_CASES
    placement: dict[str, str] = Field(default_factory=dict)


def worst_status(judgements: Iterable[Judgement]) -> Status:
    statuses: list[Status] = ["passed", *(judgement.status for judgement in judgements)]
    return max(statuses, key=["passed", "not run", "failed"].index)
