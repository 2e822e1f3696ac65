"""Writes a report's files, whole, and never over anything that is not such a report."""

from dataclasses import dataclass
from pathlib import Path

from export.base.errors import InputError
from export.base.files import replacing
from export.check.reports import junit, markdown
from export.check.reports.report import Report


@dataclass(frozen=True)
class ReportFiles:
    """Made before the check runs: a bad path is refused at once, and earlier reports go."""

    junit: Path | None = None
    markdown: Path | None = None

    def __post_init__(self) -> None:
        remove_reports(self.junit, self.markdown)
        if self.junit and self.markdown and self.junit.resolve() == self.markdown.resolve():
            raise InputError(f"--junit and --markdown both name {self.junit}. Give each its own.")
        for path in filter(None, (self.junit, self.markdown)):
            if path.exists() and (not path.is_file() or path.stat().st_size):
                raise InputError(
                    f"{path} exists and is not a report of `toolkit check`, so it was left alone. "
                    "Name another file."
                )

    def write(self, report: Report) -> None:
        """Both or neither: a check that ends in an error leaves no verdict behind."""
        renderers = (self.junit, junit.as_junit), (self.markdown, markdown.as_markdown)
        try:
            for path, render in renderers:
                if path:
                    with replacing(path) as temporary:
                        temporary.write_text(render(report), encoding="utf-8", newline="\n")
        except BaseException:
            remove_reports(self.junit, self.markdown)
            raise


def remove_reports(*paths: Path | None) -> None:
    """Delete those of `paths` that hold a report, which would else pass for this check's."""
    openings = junit.OPENING.encode(), markdown.OPENING.encode()
    for path in paths:
        if path and path.is_file():
            with path.open("rb") as file:
                is_report = file.read(max(map(len, openings))).startswith(openings)
            if is_report:
                path.resolve().unlink()
