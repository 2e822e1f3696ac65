"""Writes a report's files, whole, and never over anything that is not such a report."""

from dataclasses import dataclass
from pathlib import Path

from export.errors import InputError
from export.files import replacing
from export.reports import junit, markdown
from export.reports.report import Report


@dataclass(frozen=True)
class ReportFiles:
    """Made before the check runs, so that a bad path is refused at once."""

    junit: Path | None = None
    markdown: Path | None = None

    def __post_init__(self) -> None:
        if self.junit and self.junit == self.markdown:
            raise InputError(f"--junit and --markdown both name {self.junit}. Give each its own.")
        for path, opening in (self.junit, junit.OPENING), (self.markdown, markdown.OPENING):
            if path and path.exists() and not _is_empty_or_opens_with(path, opening):
                raise InputError(
                    f"{path} exists and is not a report of `toolkit check`, so it was left alone. "
                    "Name another file."
                )

    def write(self, report: Report) -> None:
        for path, render in (self.junit, junit.as_junit), (self.markdown, markdown.as_markdown):
            if path:
                with replacing(path) as temporary:
                    temporary.write_text(render(report), encoding="utf-8", newline="\n")


def _is_empty_or_opens_with(path: Path, opening: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(opening)) in (b"", opening.encode())
