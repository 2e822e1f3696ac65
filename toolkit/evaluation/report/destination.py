"""Where the HTML report goes: never over another file, and never left over from another run."""

from pathlib import Path

from export.base.errors import InputError

_SIGNATURE = b'<meta name="generator" content="skintone-toolkit">'


def clear_destination(path: Path | None, show_faces: bool) -> None:
    """Remove an earlier report, and refuse a destination that holds anything else."""
    if path is None:
        if show_faces:
            raise InputError("--show-faces puts faces into the report. Give --report FILE too.")
        return
    remove_report(path)
    if path.exists():
        raise InputError(
            f"{path} exists and is not a report of this toolkit, so it was left alone. "
            "Choose another --report."
        )


def remove_report(path: Path) -> None:
    """Delete the file if it is a report, which would else pass for that of a run that stopped."""
    if path.is_file():
        with path.open("rb") as file:
            is_report = _SIGNATURE in file.read(512)
        if is_report:
            path.resolve().unlink()
