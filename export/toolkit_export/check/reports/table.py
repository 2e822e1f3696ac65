"""Results as plain tables on standard output."""

import sys
from collections.abc import Sequence
from itertools import compress
from pathlib import PurePosixPath

from rich.console import Console
from rich.table import Table
from rich.text import Text

from toolkit_export.base.console import WIDTH, printable, show
from toolkit_export.bundle.folder import Bundle
from toolkit_export.bundle.record import MODELS
from toolkit_export.check.bench import Measurement
from toolkit_export.check.latency import UNTIMED
from toolkit_export.check.reports import layout
from toolkit_export.check.reports.profiles import profile_sentences, profile_tables
from toolkit_export.check.reports.report import Report

_COLOURS = {"passed": "green", "failed": "bold red", "not run": "yellow"}
_FINER_TIMINGS = "Threads", "First ms", "p95 ms"
_UNWRAPPED = 1000  # columns; a table of all figures is left to the terminal to wrap


def print_bundle(bundle: Bundle, verbose: bool = False) -> None:
    """What an export wrote. Of a file's notes, only a repair's first is always shown."""
    files = [file for model in bundle.record.models for file in model.files.values()]
    verdicts = [verdict for file in files for verdict in file.parity]
    tables = [*(layout.parity_tables(verdicts) if verbose else []), layout.file_rows(files)]
    lines = [] if verbose else layout.leading_figure(verdicts)
    for file in files:
        repair = file.repair.sentences(file.size)[:1] if file.repair else []
        name = PurePosixPath(file.path).name
        lines += [f"{name}: {note}." for note in (file.notes if verbose else repair)]
    app = (bundle.folder / MODELS).parent
    print_tables(
        tables, [*lines, f"Wrote {bundle.folder}. Next, read {app / 'README.md'}."], verbose
    )


def print_report(report: Report, verbose: bool = False) -> None:
    verdicts = report.verdicts
    if verbose:
        tables, lines = layout.parity_tables(verdicts), layout.circumstances(report)
    else:
        tables = [layout.outcome_rows(verdicts)]
        lines = layout.leading_figure(verdicts) + report.not_loaded
    if report.latency:
        tables.append(_without(layout.latency_rows(report), [] if verbose else ["Median ms"]))
    for verdict in *verdicts, *report.latency:
        lines += layout.failure_lines(verdict, verbose)
    lines += layout.reasons_not_run([*verdicts, *report.latency])
    if any(verdict.status == "failed" for verdict in verdicts):
        lines.append("Do not ship a file that failed. Export it again, or in a finer --precision.")
    print_tables(tables, [*lines, layout.conclusion(report)], verbose)


def print_measurements(measurements: Sequence[Measurement], verbose: bool = False) -> None:
    rows = _without(layout.measurement_rows(measurements), [] if verbose else _FINER_TIMINGS)
    lines = layout.machines([measurement.setting for measurement in measurements])
    if any(measurement.median_ms is None for measurement in measurements):
        lines.append(UNTIMED)
    print_tables([rows], lines, verbose)
    for measured in measurements:
        if measured.profile:
            print()
            show(f"Profile of {measured.file}, on the host's {measured.setting.accelerator}")
            sentences = [*profile_sentences(measured, verbose)]
            print_tables(profile_tables(measured.profile, verbose), sentences, verbose)


def _without(rows: layout.Rows, titles: Sequence[str]) -> layout.Rows:
    return [[*compress(row, (title not in titles for title in rows[0]))] for row in rows]


def print_tables(
    tables: Sequence[layout.Rows], lines: Sequence[str], verbose: bool = False
) -> None:
    for header, *body in tables:
        table = Table(box=None, pad_edge=False)
        for title in header:
            table.add_column(_cell(title), overflow="fold", no_wrap=title == "Result")
        for row in body:
            table.add_row(*map(_cell, row))
        Console(file=sys.stdout, width=_UNWRAPPED if verbose else WIDTH).print(table)
        print()
    for line in lines:
        show(line)


def _cell(text: str) -> Text:
    return Text(printable(text), _COLOURS.get(text.partition(":")[0], ""))
