"""Where the HTML report goes: never over another file, and never left over from another run."""

from pathlib import Path

from toolkit_export.base.errors import InputError
from toolkit_export.base.ownership import Kind, opening

SIGNATURE = '<meta name="generator" content="skintone-toolkit">'
REPORT = Kind("a report of this toolkit", lambda path: SIGNATURE.encode() in opening(path))


def clear_destination(path: Path | str | None, show_faces: bool) -> None:
    """Remove an earlier report, and refuse a destination that holds anything else."""
    if path is not None:
        REPORT.remove(Path(path))
        REPORT.claim(Path(path), "--report")
    elif show_faces:
        raise InputError("--show-faces puts faces into the report. Give --report FILE too.")
