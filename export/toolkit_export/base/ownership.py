"""A command replaces only what the toolkit wrote. Each kind of output says how it is known."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from toolkit_export.base.errors import InputError


@dataclass(frozen=True)
class Kind:
    """`recognises` tells whether the toolkit wrote an existing file, or folder, as this kind."""

    name: str
    recognises: Callable[[Path], bool]
    is_folder: bool = False

    def claim(self, path: Path, option: str = "--out") -> bool:
        """Whether `path` holds one already. Unless it does, or is empty, it is refused."""
        if not path.exists():
            return False
        if path.is_dir() if self.is_folder else path.is_file():
            if not (any(path.iterdir()) if self.is_folder else path.stat().st_size):
                return False
            if self.recognises(path):
                return True
        raise InputError(
            f"{path} exists and is not {self.name}. It was left alone, as the toolkit replaces "
            f"nothing that it did not write. Choose another {option}."
        )

    def remove(self, path: Path | None) -> None:
        """Delete an earlier run's file, which would pass for this run's. Any other file stays."""
        if path and path.is_file() and self.recognises(path):
            path.resolve().unlink()


def opening(path: Path) -> bytes:
    """The start of a file, where a report has its mark."""
    with path.open("rb") as file:
        return file.read(512)
