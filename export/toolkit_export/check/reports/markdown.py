"""A report as Markdown, for a pull request or a job summary."""

import re

from toolkit_export.base.console import printable
from toolkit_export.check.reports import layout
from toolkit_export.check.reports.report import Report

OPENING = "### Model check"


def as_markdown(report: Report) -> str:
    tables = [*layout.parity_tables(report.verdicts)]
    if report.latency:
        tables.append(layout.latency_rows(report))
    lines = layout.remarks([*report.verdicts, *report.latency]) + layout.circumstances(report)
    return markdown_of(OPENING, layout.conclusion(report), tables, lines)


def markdown_of(title: str, conclusion: str, tables: list[layout.Rows], lines: list[str]) -> str:
    """`title` begins with `OPENING`, by which a later run knows the file."""
    blocks = [title, f"**{escaped(conclusion)}**", *map(_table, tables)]
    blocks.append("\n".join(f"- {escaped(line)}" for line in lines))
    return "\n\n".join(blocks) + "\n"


def _table(rows: layout.Rows) -> str:
    header, *body = ([escaped(cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *body])


def escaped(text: str) -> str:
    """Users' text must not become markup, a link or a mention."""
    plain = re.sub(r"[\\`*_\[\]<>|&~$#]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))
    return plain.replace("@", "@<!-- -->")
