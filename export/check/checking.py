"""Checks a bundle: runs its files on lanes, reads results made elsewhere, and judges them alike."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from export.base.errors import InputError, UnavailableError
from export.bundle.folder import Bundle
from export.bundle.record import INPUTS
from export.bundle.verdict import Verdict
from export.check.gates import Gates, judge
from export.check.latency import MAX_SLOWDOWN, against_baseline, against_budget, require_comparable
from export.check.reports.report import LatencyVerdict, Report
from export.contract import Array, Arrays, Target
from export.run.lanes.choices import lanes_named
from export.run.lanes.lane import Lane
from export.run.results import Results, Run, read_results
from export.run.runners.host import RuntimeRefusal

Outcome = tuple[Verdict, Run | None]


@dataclass(frozen=True)
class Cases:
    inputs: Array
    expected: Arrays  # float32 PyTorch's outputs
    description: str
    names: Sequence[str] = ()  # what a failure calls each case; by default, its index


def reference_cases(bundle: Bundle, count: int | None = None) -> Cases:
    """The bundle's own cases: all, or the first `count`."""
    inputs, expected = bundle.inputs(), bundle.expected()
    total = len(inputs)
    if count is None or count >= total:
        return Cases(inputs, expected, f"all {total} reference cases")
    first = {name: values[:count] for name, values in expected.items()}
    return Cases(inputs[:count], first, f"only the first {count} of {total} reference cases")


def check_bundle(
    bundle: Bundle,
    gates: Gates,
    lanes: Sequence[str] = (),
    *,
    targets: Sequence[str] = (),
    cases: Cases | None = None,
    results: Sequence[Path | str] = (),
    max_latency_ms: float | None = None,
    baseline: Bundle | None = None,
    max_slowdown: float = MAX_SLOWDOWN,
) -> Report:
    """Judge the files on `lanes` and the runs in `results`. With neither, the host lane runs."""
    if results and cases:
        raise InputError(
            "A results file is judged on all the reference cases, so --results goes with neither "
            "--data nor --cases. Check them separately."
        )
    for option, limit in ("--max-latency-ms", max_latency_ms), ("--max-slowdown", max_slowdown):
        if limit is not None and not 0 <= limit < math.inf:
            raise InputError(f"{option} is {limit:g}; give a number of 0 or more.")
    chosen = chosen_targets(bundle, targets)
    jobs = lane_jobs(lanes or ([] if results else ["host"]), chosen)
    if baseline:
        require_comparable(bundle, baseline, chosen)
    cases = cases or reference_cases(bundle)

    files = {Path(path): read_results(Path(path)) for path in results}
    outcomes = [
        o for file in files.items() for o in _from_file(bundle, gates, cases, *file, chosen)
    ]
    outcomes += [o for lane, target in jobs for o in _from_lane(bundle, gates, cases, lane, target)]

    judged = {verdict.target for verdict, _ in outcomes}
    outcomes += [
        _not_run(bundle, target, "none", f"No lane or results file that was given runs {target}.")
        for target in chosen
        if targets and target not in judged
    ]

    latency: dict[str, list[LatencyVerdict]] = {}
    if max_latency_ms is not None:
        latency["budget"] = [against_budget(v, run, max_latency_ms) for v, run in outcomes]
    if baseline:
        latency["baseline"] = [
            v for target in chosen for v in against_baseline(bundle, baseline, target, max_slowdown)
        ]
    return Report(
        model_id=bundle.record.model_id,
        scope=cases.description,
        verdicts=[verdict for verdict, _ in outcomes],
        latency_gates=latency,
        finer_layers={
            target: words
            for target in chosen
            if (words := bundle.record.files[target].finer_layers)
        },
        not_loaded=[
            f"Absent from {file.runs[0].device}: {accelerator}. {why}"
            for file in files.values()
            for accelerator, why in file.absent.items()
        ],
    )


def chosen_targets(bundle: Bundle, names: Sequence[str]) -> list[Target]:
    """The bundle's targets that are among `names`; all of them when none is named."""
    held = list(bundle.record.files)
    for name in names:
        if name not in (*held, "all"):
            raise InputError(f"{bundle.folder} has no {name} file. It holds {', '.join(held)}.")
    return [target for target in held if not names or target in names or "all" in names]


def lane_jobs(names: Sequence[str], targets: Sequence[Target]) -> list[tuple[Lane, Target]]:
    """Each named lane with each of the targets that it has a runtime for."""
    jobs = []
    for lane in lanes_named(names):
        its_own = [(lane, target) for target in targets if lane.modes(target)]
        if not its_own and lane.name in names:
            raise UnavailableError(
                f"The {lane.name} lane runs no {' or '.join(targets)} file. "
                "Export for tflite, or choose another lane."
            )
        jobs += its_own
    return jobs


def _from_lane(
    bundle: Bundle, gates: Gates, cases: Cases, lane: Lane, target: Target
) -> Iterator[Outcome]:
    precision = bundle.record.files[target].precision
    for mode in lane.modes_to_judge(target, precision):
        try:
            run = lane.run(bundle.model_path(target), mode, cases.inputs)
        except UnavailableError as error:
            yield _not_run(bundle, target, lane.name, str(error))
            return
        except RuntimeRefusal as error:
            faults = [f"{mode}: {error}"]
            yield Verdict(target=target, precision=precision, lane=lane.name, faults=faults), None
        else:
            verdict = judge(run, cases.expected, bundle.contract, gates, target, precision)
            yield _with_case_names(verdict, cases), run


def _not_run(bundle: Bundle, target: Target, lane: str, why: str) -> Outcome:
    precision = bundle.record.files[target].precision
    return Verdict(target=target, precision=precision, lane=lane, why_not_run=why), None


def _with_case_names(verdict: Verdict, cases: Cases) -> Verdict:
    findings = [
        finding.model_copy(update={"worst_case": cases.names[finding.worst_case]})
        if cases.names and isinstance(finding.worst_case, int)
        else finding
        for finding in verdict.findings
    ]
    return verdict.model_copy(update={"findings": findings, "judged_on": cases.description})


def _from_file(
    bundle: Bundle,
    gates: Gates,
    cases: Cases,
    path: Path,
    results: Results,
    targets: Sequence[Target],
) -> list[Outcome]:
    record = bundle.record
    again = f"Build the app with {bundle.folder} and run its self-test again."
    if results.model_id != record.model_id:
        raise InputError(
            f"{path} comes from another model: {results.model_id}, not {record.model_id}. {again}"
        )
    if results.inputs_sha256 != record.checksums[INPUTS]:
        raise InputError(f"{path} was made from other reference cases than the bundle's. {again}")
    by_checksum = {file.sha256: target for target, file in record.files.items()}
    outcomes: list[Outcome] = []
    for run in results.runs:
        if not (target := by_checksum.get(run.model_sha256)):
            raise InputError(
                f"{path} comes from another model file: none in the bundle has the checksum "
                f"{run.model_sha256[:12]}. Its precision or its export may differ. {again}"
            )
        if target in targets:
            precision = record.files[target].precision
            try:
                verdict = judge(run, cases.expected, bundle.contract, gates, target, precision)
            except InputError as error:
                raise InputError(f"{path} is incomplete. {error}") from None
            outcomes.append((verdict, run))
    if not outcomes:
        raise InputError(f"{path} holds no run of a {' or '.join(targets)} file.")
    target, first = outcomes[0][0].target, results.runs[0]
    return outcomes + [
        _not_run(bundle, target, first.lane, f"{accelerator} on {first.device}: {why}")
        for accelerator, why in results.not_run.items()
    ]
