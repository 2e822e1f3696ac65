"""Results on standard output."""

import json
import sys
from collections.abc import Iterable

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from toolkit.evaluation.report import tables
from toolkit.evaluation.report.opening import Opening, open_comparison, open_evaluation
from toolkit.evaluation.results import Comparison, Evaluation
from toolkit_export.base.console import printable, show

LOG_WIDTH = 140  # of the tables
INLINE_INTERVAL_WIDTH = 26  # columns that a figure needs to have its interval on the same line


def print_evaluation(result: Evaluation, verbose: bool = False) -> None:
    opening = open_evaluation(result)
    _print(opening, [*tables.evaluation_tables(result, name_people=True)] if verbose else [])
    hint = "--verbose shows the tables, and --report FILE draws them."
    print()
    for line in *result.gates, opening.headline if verbose else hint:  # tables scroll it away
        show(str(line))


def print_comparison(result: Comparison) -> None:
    _print(open_comparison(result), [*tables.comparison_tables(result)])


def print_json(result: Evaluation | Comparison) -> None:
    print(json.dumps(result.model_dump(mode="json"), indent=2))


def _print(opening: Opening, shown: list[tables.Table]) -> None:
    console = Console(file=sys.stdout, width=None if sys.stdout.isatty() else LOG_WIDTH)

    def paragraph(title: str, lines: Iterable[str]) -> None:
        console.print(Text(printable(title), style="bold"))
        for line in lines:
            show(line)

    paragraph(opening.headline, opening.reasons)
    steps = [f"- {step}" for step in opening.steps]
    scope = opening.scope + opening.notes if shown else opening.scope
    parts = {question: [answer] for question, answer in opening.answers.items()}
    for title, lines in {**parts, "What to do next": steps, "What was measured": scope}.items():
        if lines:
            console.print()
            paragraph(title, lines)
    for table in shown:
        console.print()
        paragraph(table.title, [table.reading])
        if len(table.rows) > 1:
            console.print(_grid(table, console.width))


def _grid(table: tables.Table, width: int) -> rich.table.Table:
    header, *rows = table.rows
    grid = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for cell in header:
        grid.add_column(Text(printable(cell.text)), overflow="fold")
    gap = " " if len(header) * INLINE_INTERVAL_WIDTH <= width else "\n"
    for row in rows:
        grid.add_row(*(_text(cell, gap) for cell in row))
    return grid


def _text(cell: tables.Cell, gap: str) -> Text:
    interval = f"{gap}({cell.interval})" if cell.interval else ""
    return Text.assemble(printable(cell.text), (interval, "dim"))
