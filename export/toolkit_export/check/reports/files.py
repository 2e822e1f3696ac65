"""Writes a report's files, whole, and never over anything that is not such a report."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from toolkit_export.base.errors import InputError
from toolkit_export.base.files import replacing
from toolkit_export.base.ownership import Kind, opening
from toolkit_export.check.reports import junit, markdown
from toolkit_export.check.reports.report import Report

_OPENINGS = tuple(text.encode() for text in (junit.OPENING, markdown.OPENING))
REPORT = Kind("a report of this toolkit", lambda path: opening(path).startswith(_OPENINGS))


@dataclass(frozen=True)
class ReportFiles:
    """Made before the check runs: a bad path is refused at once, and earlier reports go."""

    junit: Path | None = None
    markdown: Path | None = None
    page: Path | None = None  # which its command writes, under a name of its own

    def __post_init__(self) -> None:
        self._remove()
        given = {"--report": self.page, "--junit": self.junit, "--markdown": self.markdown}
        for (one, first), (other, second) in combinations(given.items(), 2):
            if first and second and first.resolve() == second.resolve():
                raise InputError(f"{one} and {other} both name {first}. Give each its own.")
        for option, path in ("--junit", self.junit), ("--markdown", self.markdown):
            if path:
                REPORT.claim(path, option)

    def write(self, report: Report) -> None:
        self.write_texts(junit.as_junit(report), markdown.as_markdown(report))

    def write_texts(self, as_junit: str, as_markdown: str) -> None:
        """Both or neither: a check that ends in an error leaves no verdict behind."""
        try:
            for path, text in (self.junit, as_junit), (self.markdown, as_markdown):
                if path:
                    with replacing(path) as temporary:
                        temporary.write_text(text, encoding="utf-8", newline="\n")
        except BaseException:
            self._remove()
            raise

    def _remove(self) -> None:
        REPORT.remove(self.junit)
        REPORT.remove(self.markdown)
