"""Judges a run against PyTorch's outputs, by the measures and limits that it is given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from toolkit_export.base.batches import MOST_BYTES_IN_MEMORY, Array, Arrays
from toolkit_export.base.errors import InputError
from toolkit_export.bundle.verdict import FileLabel, Finding, Verdict
from toolkit_export.contract import Contract, Precision, coarser
from toolkit_export.run.results import Run


@dataclass(frozen=True, kw_only=True)
class Limit:
    """The worst case always has a limit: any average lets a few cases be wrong by any amount."""

    mean: float | None = None
    p99: float | None = None
    worst: float


# (the file's outputs, PyTorch's, the precision whose limits apply). Each output is (cases, *shape),
# and float64 unless it holds integers or is very large.
Gates = Callable[[Arrays, Arrays, Precision], list[Finding]]


@runtime_checkable
class ReadsInputs(Protocol):
    """Gates with further measures, which need the cases' inputs."""

    def beside_inputs(
        self, contract: Contract, inputs: Arrays, actual: Arrays, expected: Arrays, level: Precision
    ) -> Iterator[Finding]: ...


class NotRun(Finding):
    """A measure that set too many cases aside to mean anything. The verdict is then no pass."""

    why: str


def spread(
    output: str, measure: str, errors: Array, limit: Limit, gain: Array | float = 1
) -> Iterator[Finding]:
    """Hold per-case `errors` to each part of `limit`. A case's `gain` scales its own limit."""
    if limit.mean is not None:
        yield _finding(output, f"mean {measure}", errors.mean(), errors, limit.mean)
    if limit.p99 is not None:
        value = np.percentile(errors, 99)
        yield _finding(output, f"99th percentile {measure}", value, errors, limit.p99)
    yield largest(output, measure, errors / gain, limit.worst)


def largest(output: str, measure: str, errors: Array, limit: float) -> Finding:
    return _finding(output, f"largest {measure}", errors.max(), errors, limit)


def none_of(output: str, measure: str, wrong: Array) -> Finding:
    """Allow no case for which `wrong` is true."""
    return _finding(output, f"number of cases {measure}", wrong.sum(), wrong, 0)


def largest_difference(actual: Array, expected: Array) -> Array:
    """Per case, the largest absolute difference between any two values."""
    pairs = zip(actual, expected, strict=True)  # one at a time, since outputs may be large
    return np.array([np.abs(np.subtract(*pair, dtype=np.float64)).max() for pair in pairs])


def within(limits: Mapping[Precision, float]) -> Gates:
    """Gates that hold every value of every output to an absolute difference."""
    for level, limit in limits.items():
        if not 0 <= limit < np.inf:
            raise InputError(f"The limit for {level} is {limit:g}; give a finite one of 0 or more.")

    def gates(actual: Arrays, expected: Arrays, level: Precision) -> list[Finding]:
        if level not in limits:
            raise InputError(f"The gates have no limit for {level}. Give `within` one.")
        return [
            largest(name, "difference", largest_difference(actual[name], values), limits[level])
            for name, values in expected.items()
        ]

    return gates


@dataclass(frozen=True)
class Cases:
    inputs: Arrays
    expected: Arrays  # float32 PyTorch's outputs
    description: str
    names: Sequence[str] = ()  # what a failure calls each case; by default, its index

    def position(self, case: int | str | None) -> int:
        """Of a finding's worst case. The first stands in where there is none."""
        return self.names.index(case) if isinstance(case, str) else case or 0


@dataclass(frozen=True)
class Judge:
    """What the runs of one model are held to."""

    contract: Contract
    cases: Cases
    gates: Gates
    limits: Mapping[str, float] = field(default_factory=dict)  # by name; they can only tighten

    def usual_limits(self, level: Precision) -> dict[str, float]:
        """The gates' own, by the names that `limits` takes."""
        expected = self._widened(self.cases.expected)
        return {each.name: each.limit for each in self._measured(expected, expected, level)}

    def verdict(self, run: Run, file: FileLabel) -> Verdict:
        """Apply the limits of the coarser of the file's precision and the run's arithmetic."""
        verdict = Verdict(
            **dict(file),
            lane=run.lane,
            setting=run.setting,
            judged_on=self.cases.description,
            faults=run.faults,
            placement=run.placement,
        )
        if run.faults and not run.outputs:  # the runtime refused the file
            return verdict
        count = len(self.cases.expected[self.contract.outputs[0].name])
        _require_whole(run, self.contract, count)
        actual, expected = self._widened(run.outputs), self._widened(self.cases.expected)
        finite = {name: [np.isfinite(case).all() for case in actual[name]] for name in actual}
        findings = [
            none_of(name, "with NaN or infinity", ~np.array(finite[name])) for name in actual
        ]
        if all(finding.passed for finding in findings):
            measured = self._measured(actual, expected, coarser(file.precision, run.arithmetic))
            if ungated := set(actual) - {finding.output for finding in measured}:
                raise InputError(
                    f"The gates hold `{min(ungated)}` to no limit. Measure every output."
                )
            findings = [*map(self._tightened, measured), *findings]
        idle = [f"{f.output}: {f.measure}: {f.why}." for f in findings if isinstance(f, NotRun)]
        findings = [self._with_case_name(f) for f in findings if not isinstance(f, NotRun)]
        return verdict.model_copy(
            update={"cases": count, "findings": findings, "why_not_run": " ".join(idle) or None}
        )

    def _measured(self, actual: Arrays, expected: Arrays, level: Precision) -> list[Finding]:
        with np.errstate(all="ignore"):  # a broken file's zero axis or negative variance
            findings = [*self.gates(actual, expected, level)]
            if isinstance(self.gates, ReadsInputs):
                inputs = self.cases.inputs
                findings += self.gates.beside_inputs(self.contract, inputs, actual, expected, level)
        return findings

    def _tightened(self, finding: Finding) -> Finding:
        limit = min(finding.limit, self.limits.get(finding.name, np.inf))
        return finding.model_copy(update={"limit": limit})

    def _widened(self, outputs: Arrays) -> Arrays:
        shaped = self.contract.shaped(outputs)
        for tensor in self.contract.outputs:
            values, least = shaped[tensor.name], "int32" if tensor.dtype == "int32" else "float64"
            if values.nbytes <= MOST_BYTES_IN_MEMORY:
                shaped[tensor.name] = values.astype(np.result_type(values, least), copy=False)
        return shaped

    def _with_case_name(self, finding: Finding) -> Finding:
        if self.cases.names and isinstance(finding.worst_case, int):
            return finding.model_copy(update={"worst_case": self.cases.names[finding.worst_case]})
        return finding


def _finding(output: str, measure: str, value: float, errors: Array, limit: float) -> Finding:
    # JSON has no NaN, and a measure that is not a number must fail.
    finite = float(np.nan_to_num(value, nan=np.finfo(np.float64).max))
    worst = int(np.argmax(errors)) if errors.any() else None
    return Finding(output=output, measure=measure, value=finite, limit=limit, worst_case=worst)


def _require_whole(run: Run, contract: Contract, cases: int) -> None:
    for tensor in contract.outputs:
        values = run.outputs.get(tensor.name, np.empty(0))
        if len(values) != cases:
            raise InputError(
                f"The run on {run.device} has {len(values)} cases of `{tensor.name}`, "
                f"and the reference has {cases}. Run every case again."
            )
        if values.size != cases * tensor.size:
            raise InputError(
                f"The run on {run.device} does not have {tensor.size} values of `{tensor.name}` "
                "in every case."
            )
