"""A report as JUnit XML: one test case for each judgement."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from toolkit_export.base.console import printable
from toolkit_export.bundle.verdict import Judgement, Verdict
from toolkit_export.check.reports import layout
from toolkit_export.check.reports.report import Report

_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
OPENING = f'{_DECLARATION}<testsuites name="toolkit '

Cases = Sequence[tuple[str, Judgement]]  # each with its name

_COUNTERS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def as_junit(report: Report) -> str:
    gates: dict[str, Sequence[Verdict]] = {"parity": report.verdicts}
    gates |= {f"latency.{name}": gate for name, gate in report.latency_gates.items()}
    suites = {name: [(layout.label(v), v) for v in verdicts] for name, verdicts in gates.items()}
    excused = [verdict for verdict in report.latency if verdict not in report.not_run]
    return junit_of("check", suites, layout.circumstances(report), excused)


def junit_of(
    command: str,
    suites: Mapping[str, Cases],
    notes: Sequence[str],
    excused: Sequence[Judgement] = (),
) -> str:
    """A case that was not run is an error, unless it is `excused`."""
    root = Element("testsuites", name=f"toolkit {command}")
    root.extend([_suite(name, cases, excused) for name, cases in suites.items()])
    SubElement(root[0], "system-out").text = _lines(notes)
    for element in (root, *root):
        for counter, tag in _COUNTERS.items():
            element.set(counter, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return _DECLARATION + tostring(root, "unicode") + "\n"


def _suite(name: str, cases: Cases, excused: Sequence[Judgement]) -> Element:
    suite = Element("testsuite", name=name)
    for label, verdict in cases:
        case = SubElement(suite, "testcase", classname=name, name=printable(label))
        if failures := verdict.failures:
            SubElement(case, "failure", message=printable(failures[0])).text = _lines(failures)
        elif verdict.why_not_run:  # viewers show a skipped case as harmless
            tag = "skipped" if verdict in excused else "error"
            SubElement(case, tag, message=printable(f"Not run: {verdict.why_not_run}"))
        if verdict.findings:
            SubElement(case, "system-out").text = _lines([str(f) for f in verdict.findings])
    return suite


def _lines(lines: Sequence[str]) -> str:
    return "\n".join(map(printable, lines))  # XML cannot hold control characters
