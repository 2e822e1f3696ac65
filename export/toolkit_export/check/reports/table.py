"""Results as plain tables on standard output."""

import sys
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from toolkit_export.base.console import printable
from toolkit_export.bundle.verdict import Verdict
from toolkit_export.check.bench import Measurement
from toolkit_export.check.latency import UNTIMED
from toolkit_export.check.reports import layout
from toolkit_export.check.reports.report import Report

_COLOURS = {"passed": "green", "failed": "bold red", "not run": "yellow"}


def print_table(verdicts: Sequence[Verdict]) -> None:
    """One row for each verdict, then every failure in full."""
    _print(layout.parity_tables(verdicts), layout.remarks(verdicts))


def print_report(report: Report) -> None:
    latency = [layout.latency_rows(report)] if report.latency else []
    lines = layout.circumstances(report) + layout.remarks([*report.verdicts, *report.latency])
    _print(layout.parity_tables(report.verdicts) + latency, [*lines, layout.conclusion(report)])


def print_measurements(measurements: Sequence[Measurement]) -> None:
    lines = layout.machines([measurement.setting for measurement in measurements])
    if any(measurement.median_ms is None for measurement in measurements):
        lines.append(UNTIMED)
    _print([layout.measurement_rows(measurements)], lines)


def _print(tables: Sequence[layout.Rows], lines: Sequence[str]) -> None:
    for rows in tables:
        _print_rows(rows)
        print()
    for line in lines:
        print(printable(line))


def _print_rows(rows: layout.Rows) -> None:
    header, *body = ([Text(printable(c), _COLOURS.get(c, "")) for c in row] for row in rows)
    table = Table(box=None, pad_edge=False)
    for title in header:
        table.add_column(title)
    for row in body:
        table.add_row(*row)
    # A table wider than the terminal is left to it to wrap: rich would cut figures short.
    Console(file=sys.stdout, width=1000).print(table)
