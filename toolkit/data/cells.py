"""Spreadsheet files to numbered rows of text, and back."""

import csv
import io
import json
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from toolkit_export.base.errors import InputError
from toolkit_export.base.files import replacing

MAX_BYTES = 1 << 30  # for a workbook, unpacked

Row = tuple[int, list[str]]  # the row number that a spreadsheet shows, and the cells
Rows = Iterator[Row]

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def read_grids(path: Path, max_rows: int) -> dict[str, Rows]:
    """Every way to read the file as a grid, by name: each worksheet, or each delimiter."""
    try:
        _check_size(path, path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if content.startswith(b"PK\3\4"):
        return _worksheets(path, content)
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'{path}, row {line}: the text is not UTF-8. Save the sheet as "CSV UTF-8" or .xlsx.'
        ) from error
    if text.count("\n") > max_rows + 2**20:  # a spreadsheet may pad with that many empty rows
        raise too_many_rows(path, max_rows)
    delimiters = {"commas": ",", "semicolons": ";", "tabs": "\t", "bars": "|"}
    return {name: _delimited(path, text, mark) for name, mark in delimiters.items()}


def as_name(text: str) -> str:
    """A name, spelled alike whichever way its accents and spaces were typed."""
    return re.sub("[\u00a0\u202f]", " ", unicodedata.normalize("NFC", text.strip()))


def too_many_rows(path: Path, max_rows: int) -> InputError:
    """The refusal of a sheet past its limit."""
    return InputError(f"{path} has more than {max_rows:,} rows, which is the limit. Use fewer.")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV, whole or not at all, that opens in a spreadsheet with its text as text."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(header)
        writer.writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
            for row in rows
        )


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} holds {size:,} bytes; the limit is {MAX_BYTES:,}. Remove unused columns."
        )


def _clean(cell: str) -> str:
    cell = cell.strip().strip("\ufeff\u200b\0")
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _delimited(path: Path, text: str, delimiter: str) -> Rows:
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", text))
    number = 0
    try:
        for number, cells in enumerate(
            csv.reader(lines, delimiter=delimiter, skipinitialspace=True), start=1
        ):
            yield number, [_clean(cell) for cell in cells]
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: {error}. Look for a quotation mark that is never closed."
        ) from error


def _worksheets(path: Path, content: bytes) -> dict[str, Rows]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not used
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        raise _unreadable_workbook(path) from error
    return {
        f"worksheet {sheet.title!r}": _worksheet(path, sheet)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }


def _worksheet(path: Path, sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs record a wrong extent
    try:
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            yield number, [_shown(cell) for cell in cells]
    except Exception as error:
        raise _unreadable_workbook(path) from error


def _shown(cell: Any) -> str:
    """A cell's text. The number 7 in the format 000 is person 007."""
    value = cell.value
    if value is None:
        return ""
    if type(value) in (int, float) and value % 1 == 0:
        padded = re.fullmatch("0+", cell.number_format or "")
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return _clean(str(value))


def _unreadable_workbook(path: Path) -> InputError:
    return InputError(f"{path} is damaged or not an Excel workbook. Save it as .xlsx or CSV.")
