"""A report as JUnit XML: one test case for each verdict."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from export.base.console import printable
from export.bundle.verdict import Verdict
from export.check.reports import layout
from export.check.reports.report import Report

_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
OPENING = f'{_DECLARATION}<testsuites name="toolkit check"'

_COUNTERS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def as_junit(report: Report) -> str:
    root = Element("testsuites", name="toolkit check")
    parity = _suite("parity", report.verdicts, report)
    SubElement(parity, "system-out").text = _lines(layout.circumstances(report))
    root.append(parity)
    root.extend(_suite(f"latency.{name}", v, report) for name, v in report.latency_gates.items())
    for element in (root, *root):
        for counter, tag in _COUNTERS.items():
            element.set(counter, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return _DECLARATION + tostring(root, "unicode") + "\n"


def _suite(name: str, verdicts: Sequence[Verdict], report: Report) -> Element:
    suite = Element("testsuite", name=name)
    for verdict in verdicts:
        case = SubElement(suite, "testcase", classname=name, name=printable(layout.label(verdict)))
        if failures := verdict.failures:
            SubElement(case, "failure", message=printable(failures[0])).text = _lines(failures)
        elif verdict.why_not_run:  # viewers show a skipped case as harmless
            tag = "error" if verdict in report.not_run else "skipped"
            SubElement(case, tag, message=printable(f"Not run: {verdict.why_not_run}"))
        if verdict.findings:
            SubElement(case, "system-out").text = _lines([str(f) for f in verdict.findings])
    return suite


def _lines(lines: Sequence[str]) -> str:
    return "\n".join(map(printable, lines))  # XML cannot hold control characters
