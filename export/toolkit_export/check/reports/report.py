"""All that one check found, and its form as JSON."""

import json
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from toolkit_export.bundle.verdict import EXIT_CODES, Status, Verdict, worst_status


class LatencyVerdict(Verdict):
    """Its one finding is the gated figure; `cases` counts the timed inferences."""

    median_ms: float | None = None
    baseline_ms: float | None = None
    has_latency: bool = True  # an emulated or interpreted run has none
    causes: list[str] = Field(default_factory=list)  # of a failure, from a profile

    @property
    def failures(self) -> list[str]:
        return [*super().failures, *self.causes]


@dataclass(frozen=True)
class Report:
    model_id: str
    scope: str  # which cases were judged, in words
    verdicts: list[Verdict]
    latency_gates: dict[str, list[LatencyVerdict]] = field(default_factory=dict)  # by name
    finer_layers: dict[str, str] = field(default_factory=dict)  # by target, after any model's name
    int8_notes: dict[str, list[str]] = field(default_factory=dict)  # likewise
    not_loaded: list[str] = field(default_factory=list)  # accelerators that the devices lack

    @property
    def latency(self) -> list[LatencyVerdict]:
        return [verdict for gate in self.latency_gates.values() for verdict in gate]

    @property
    def not_run(self) -> list[Verdict]:
        """What was asked for and did not run. A latency gate skips what has no latency."""
        missed = [verdict for verdict in self.verdicts if verdict.status == "not run"]
        for gate in self.latency_gates.values():
            untimed = [verdict for verdict in gate if verdict.status == "not run"]
            missed += gate if untimed == gate else [v for v in untimed if v.has_latency]
        return missed

    @property
    def status(self) -> Status:
        timed = [verdict for verdict in self.latency if verdict.status != "not run"]
        return worst_status([*self.verdicts, *timed, *self.not_run])

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    def as_json(self) -> str:
        document = {
            "format": 1,
            "status": self.status,
            "model_id": self.model_id,
            "scope": self.scope,
            "parity": [entry_of(verdict) for verdict in self.verdicts],
            "latency": [entry_of(verdict) for verdict in self.latency],
            "finer_layers": self.finer_layers,
            "int8_notes": self.int8_notes,
            "not_loaded": self.not_loaded,
        }
        return json.dumps(document, indent=2)


def entry_of(verdict: Verdict) -> dict[str, Any]:
    findings = [finding.model_dump() | {"passed": finding.passed} for finding in verdict.findings]
    judged = {"status": verdict.status, "failures": verdict.failures}
    return judged | verdict.model_dump() | {"findings": findings}
