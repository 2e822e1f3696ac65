"""Results as plain tables on standard output."""

import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from export.base.console import printable
from export.bundle.verdict import Verdict
from export.check.reports import layout
from export.check.reports.report import Report

_COLOURS = {"passed": "green", "failed": "bold red", "not run": "yellow"}


def print_table(verdicts: Sequence[Verdict]) -> None:
    """One row for each verdict, then every failure in full."""
    print_rows(layout.parity_rows(verdicts))
    print_lines(layout.remarks(verdicts))


def print_report(report: Report) -> None:
    print_rows(layout.parity_rows(report.verdicts))
    if report.latency:
        print()
        print_rows(layout.latency_rows(report))
    print()
    print_lines(layout.circumstances(report))
    print_lines(layout.remarks([*report.verdicts, *report.latency]))
    print(layout.conclusion(report))


def print_rows(rows: layout.Rows) -> None:
    header, *body = ([Text(printable(c), _COLOURS.get(c, "")) for c in row] for row in rows)
    table = Table(box=None, pad_edge=False)
    for title in header:
        table.add_column(title)
    for row in body:
        table.add_row(*row)
    # A table wider than the terminal is left to it to wrap: rich would cut figures short.
    Console(file=sys.stdout, width=1000).print(table)


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))
