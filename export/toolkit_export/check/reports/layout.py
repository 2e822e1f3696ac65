"""Verdicts as cells and sentences, whatever format then holds them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from toolkit_export.bundle.record import ModelFile
from toolkit_export.bundle.verdict import Finding, Setting, Verdict, worst_status
from toolkit_export.check.bench import Measurement
from toolkit_export.check.reports.report import LatencyVerdict, Report

Rows = list[list[str]]  # the first is the header

STATUS_WORDS = {"passed": "Passed", "failed": "Failed", "not run": "Incomplete"}

_WHERE = ["File", "Lane", "Computed", "Ran"]
_UNITS = {"budget": "ms", "baseline": "times"}


def outcome_rows(verdicts: Sequence[Verdict]) -> Rows:
    """The runs that a file passed on one lane share a row. Any other run has its own."""
    groups: dict[object, list[Verdict]] = defaultdict(list)
    for number, verdict in enumerate(verdicts):
        groups[tuple(_where(verdict)[:2]) if verdict.status == "passed" else number] += [verdict]
    rows = [[*_WHERE, "Result"]]
    for group in groups.values():
        cells = [_each_once(column) for column in zip(*map(_where, group), strict=True)]
        failed = [f": {_beside_limit(f)}" for f in group[0].findings if not f.passed]
        rows.append([*cells, group[0].status + "".join(failed[:1])])
    return rows


def file_rows(files: Sequence[ModelFile]) -> Rows:
    rows = [["File", "Precision", "Size KB", "Needs", "Ran", "Result"]]
    for file in files:
        ran = _each_once(verdict.setting.execution for verdict in file.parity if verdict.setting)
        cells = [PurePosixPath(file.path).name, file.precision, f"{file.size / 1000:,.0f}"]
        rows.append([*cells, file.requires, ran, worst_status(file.parity)])
    return rows


def leading_figure(verdicts: Sequence[Verdict]) -> list[str]:
    """The first model's first measure at its worst, for each set of cases."""
    by_cases: dict[str, list[Finding]] = defaultdict(list)
    for verdict in verdicts:
        if verdict.model == verdicts[0].model and verdict.status == "passed":
            by_cases[verdict.judged_on] += [f for f in verdict.findings if f.limit][:1]
    whose = f"{verdicts[0].model} against" if verdicts[0].model else "Against"
    return [
        f"{whose} PyTorch, on {cases}: {f.name} up to {f.value:.3g}, limit {f.limit:g}."
        for cases, findings in by_cases.items()
        for f in sorted(findings, key=lambda finding: finding.value)[-1:]
    ]


def parity_tables(verdicts: Sequence[Verdict]) -> list[Rows]:
    """One for each model, since each has measures of its own."""
    models = dict.fromkeys(verdict.model for verdict in verdicts)
    return [_parity_rows([v for v in verdicts if v.model == model]) for model in models]


def _parity_rows(verdicts: Sequence[Verdict]) -> Rows:
    """The gates' first three findings lead: a model's gates list what matters most first."""
    fullest = max((verdict.findings for verdict in verdicts), key=len)
    leading = [finding.name for finding in fullest if finding.limit][:3]
    hidden = [_unshown_failure(verdict, leading) for verdict in verdicts]
    several = len({verdict.judged_on for verdict in verdicts if verdict.cases}) > 1
    rows = [[*_WHERE, "Cases", *leading, *["Failed on"] * any(hidden), "Result"]]
    for verdict, failure in zip(verdicts, hidden, strict=True):
        values = {finding.name: _beside_limit(finding) for finding in verdict.findings}
        measures = [values.get(name, "") for name in leading] + [failure] * any(hidden)
        cases = f"{verdict.cases} {verdict.judged_on}" if several else str(verdict.cases or "")
        rows.append([*_where(verdict), cases, *measures, verdict.status])
    return rows


def _unshown_failure(verdict: Verdict, shown: Sequence[str]) -> str:
    """The first figure that failed, unless the row has one already."""
    failed = [finding for finding in verdict.findings if not finding.passed]
    if not failed or any(finding.name in shown for finding in failed):
        return ""
    return f"{failed[0].output} {failed[0].measure} {_beside_limit(failed[0])}"


def latency_rows(report: Report) -> Rows:
    rows = [[*_WHERE, "Gate", "Median ms", "Value / limit", "Result"]]
    for gate, verdicts in report.latency_gates.items():
        for verdict in verdicts:
            gated = "".join(f"{_beside_limit(f)} {_UNITS[gate]}" for f in verdict.findings)
            rows.append([*_where(verdict), gate, _times(verdict), gated, verdict.status])
    return rows


def measurement_rows(measurements: Sequence[Measurement]) -> Rows:
    figures = ["Threads", "Load ms", "First ms", "Median ms", "p95 ms", "Peak MB", "Size KB"]
    rows = [[*_WHERE, *figures]]
    for measured in measurements:
        times = measured.load_ms, measured.first_ms, measured.median_ms, measured.p95_ms
        cells = [measured.file, *_place(measured.setting), str(measured.setting.threads or "-")]
        cells += ["-" if value is None else f"{value:.3f}" for value in times]
        peak = "-" if measured.peak_bytes is None else f"{measured.peak_bytes / 1e6:.1f}"
        rows.append([*cells, peak, f"{measured.size / 1000:.0f}"])
    return rows


def label(verdict: Verdict) -> str:
    """For instance "tflite int8 on gpu, gpu float16, emulated"."""
    file, *cells = _where(verdict)
    return f"{file} on {', '.join(filter(None, cells))}"


def remarks(verdicts: Sequence[Verdict]) -> list[str]:
    """Every failure with its figures, and each reason for not running once."""
    failed = [f"Failed: {label(v)}: {failure}" for v in verdicts for failure in v.failures]
    return failed + reasons_not_run(verdicts)


def failure_lines(verdict: Verdict, verbose: bool) -> list[str]:
    """Every fault, and every figure that failed or else the first of each output."""
    failed = [finding for finding in verdict.findings if not finding.passed]
    first = {finding.output: finding for finding in reversed(failed)}
    shown = [finding for finding in failed if verbose or finding is first[finding.output]]
    more = [f"and {len(failed) - len(shown)} more, which --verbose shows"] * (shown != failed)
    causes = verdict.causes if isinstance(verdict, LatencyVerdict) else []
    lines = [f"  {line}" for line in (*verdict.faults, *shown, *more, *causes)]
    return [f"Failed: {label(verdict)}", *lines] if lines else []


def reasons_not_run(verdicts: Sequence[Verdict]) -> list[str]:
    return [*dict.fromkeys(f"Not run: {v.why_not_run}" for v in verdicts if v.why_not_run)]


def circumstances(report: Report) -> list[str]:
    """What was judged, on which machines and runtimes, and where Core ML put the operations."""
    placements = []
    for verdict in report.verdicts:
        if units := Counter(verdict.placement.values()):
            counts = ", ".join(f"{count} on {unit}" for unit, count in units.most_common())
            placements.append(f"Operations of {label(verdict)}: {counts}.")
    settings = [verdict.setting for verdict in report.verdicts if verdict.setting]
    scope = f"Judged against float32 PyTorch on {report.scope}."
    notes = [*report.finer_layers.items()]
    notes += [(target, words) for target, each in report.int8_notes.items() for words in each]
    layers = [f"The {target} file: {words[0].lower()}{words[1:]}." for target, words in notes]
    return [scope, *layers, *machines(settings), *placements, *report.not_loaded]


def machines(settings: Sequence[Setting]) -> list[str]:
    """One line for each lane's hardware, with the runtimes used there."""
    runtimes: dict[str, dict[str, None]] = defaultdict(dict)
    for setting in settings:
        runtimes[f"{setting.lane}: {setting.device}"][setting.runtime] = None
    return [f"{machine}; {', '.join(names)}." for machine, names in runtimes.items()]


def _place(setting: Setting) -> list[str]:
    """The cells under `_WHERE`, but for the first."""
    lane = f"{setting.lane} ({setting.device})" if setting.execution == "device" else setting.lane
    return [lane, f"{setting.accelerator} {setting.arithmetic}", setting.execution]


def conclusion(report: Report) -> str:
    counts = Counter(verdict.status for verdict in [*report.verdicts, *report.latency])
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    return f"{STATUS_WORDS[report.status]}: {tally}."


def _where(verdict: Verdict) -> list[str]:
    return [verdict.file, *(_place(verdict.setting) if verdict.setting else [verdict.lane, "", ""])]


def _each_once(cells: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(cells))


def _beside_limit(finding: Finding) -> str:
    return f"{finding.value:.3g} / {finding.limit:g}"


def _times(verdict: LatencyVerdict) -> str:
    if verdict.median_ms is None:
        return ""
    before = "" if verdict.baseline_ms is None else f", was {verdict.baseline_ms:.3g}"
    return f"{verdict.median_ms:.3g}{before}"
