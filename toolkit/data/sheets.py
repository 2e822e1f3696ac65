"""Tables as people save them: find the header, read the values, gather every fault."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from string import digits

import numpy as np
from numpy.typing import NDArray

from export.errors import InputError
from toolkit.data.cells import Rows, read_grids, too_many_rows
from toolkit.data.headers import LAB, find_columns, is_standard, other_conditions

MAX_ROWS = 1_000_000
# Far wider than any skin or foundation, yet narrow enough to catch RGB and 0-1 scales.
LAB_RANGE = {"L": (5, 100), "a": (-30, 45), "b": (-30, 55)}

_HEADER_WITHIN = 100  # rows
_DECLARATIONS = ("illuminant", "observer")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,2})?", re.ASCII)
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")
_EXAMPLES = 5  # rows described for each kind of fault; the others are given by number


@dataclass
class Sheet:
    """The wanted columns of a table, as text, and the faults found in it so far."""

    path: Path
    numbers: list[int]  # each row's number, as a spreadsheet shows it
    columns: dict[str, list[str]]
    _faults: dict[str, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))

    def reject(self, position: int, cause: str, found: str = "") -> None:
        """Note a fault in a row, for `raise_faults` to report with all the others."""
        self._faults[cause].setdefault(self.numbers[position], found)

    def text(self, column: str, *, required: bool = True) -> list[str]:
        """A column of names, in which composed and decomposed accents are the same."""
        cells = [unicodedata.normalize("NFC", cell) for cell in self.columns[column]]
        for position, cell in enumerate(cells):
            if required and not cell:
                self.reject(position, f"{column} is empty. Fill it in or delete the row")
            elif _SPREADSHEET_ERROR.fullmatch(cell):
                self.reject(position, f"{column} is a formula's error. Correct it", cell)
        return cells

    def values(self, column: str, *, required: bool = True) -> NDArray[np.float64]:
        """A column of numbers with decimal points or commas; NaN where there is none."""
        values = np.full(len(self.numbers), np.nan)
        for position, cell in enumerate(self.columns[column]):
            plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").removeprefix("'")
            if _NUMBER.fullmatch(plain):
                values[position] = float(plain)
            elif cell:
                self.reject(position, f"{column} is not a number. Write it like 12.5", cell)
            elif required:
                self.reject(position, f"{column} is empty. Fill it in or delete the row")
        return values

    def lab(self, repeat: str = "", *, required: bool = True) -> NDArray[np.float64]:
        """The L, a and b columns, (N, 3), held to what skin and its shades can be."""
        columns = [axis + repeat for axis in LAB]
        if lacking := [column for column in columns if column not in self.columns]:
            raise InputError(f"{self.path} lacks {', '.join(lacking)}. Give whole colours.")
        lab = np.stack([self.values(column, required=required) for column in columns], axis=1)
        for position, cells in enumerate(zip(*(self.columns[c] for c in columns), strict=True)):
            if not required and any(cells) and not all(cells):
                self.reject(position, f"give all of {', '.join(columns)} or none")
        low, high = np.array(list(LAB_RANGE.values())).T
        limits = ", ".join(f"{axis}* {a} to {b}" for axis, (a, b) in LAB_RANGE.items())
        for position in np.flatnonzero(((lab < low) | (lab > high)).any(axis=1)).tolist():
            colour = lab[position]
            if abs(colour).max() <= 1:
                cause = "the colour seems to be on a 0-1 scale"
            elif colour.min() >= 0 and colour.max() <= 255:
                cause = "the colour may be 0-255 RGB or mistyped"
            else:
                cause = "the colour is out of range"
            shown = ", ".join(f"{value:g}" for value in colour)
            self.reject(position, f"{cause}. Give CIE L*a*b* ({limits})", shown)
        return lab

    def raise_faults(self) -> None:
        """Refuse the sheet if any row is bad, naming every such row."""
        if not self._faults:
            return
        count = len({number for rows in self._faults.values() for number in rows})
        lines = [f"{self.path} has {count:,} bad {'row' if count == 1 else 'rows'}:"]
        for cause, rows in self._faults.items():
            described = [number for number, found in rows.items() if found][:_EXAMPLES]
            lines.append(f"  {row_ranges(sorted(rows))}: {cause}.")
            lines += [f"    row {number}: {rows[number][:200]!r}" for number in described]
        raise InputError("\n".join(lines))


def read_sheet(
    path: Path,
    layouts: Sequence[Sequence[str]],
    optional: Sequence[str] = (),
    max_rows: int = MAX_ROWS,
) -> Sheet:
    """Read the table whose header has every column of one of the `layouts`."""
    wanted = {*optional, *_DECLARATIONS, *(column for layout in layouts for column in layout)}
    title, header, rows = _find_table(path, layouts, wanted, max_rows)
    positions = _positions(path, header, wanted)
    if names := [header[1][i] for name, i in positions.items() if name.rstrip(digits) in LAB]:
        for number, cells in (*title, (header[0], names)):
            if declared := other_conditions(" ".join(cells)):
                raise InputError(f"{path}, row {number} declares {declared!r}, but {_ONLY_D65}.")

    sheet = Sheet(path, [], {column: [] for column in positions})
    width = len(header[1])
    for number, cells in rows:
        if not any(cells) or cells == header[1]:
            continue
        if len(sheet.numbers) == max_rows:
            raise too_many_rows(path, max_rows)
        sheet.numbers.append(number)
        if any(cells[width:]):
            cause = "there are more cells than the header has. Quote any value that holds a comma"
            sheet.reject(-1, cause, " | ".join(cells))
        for column, position in positions.items():
            cell = cells[position] if position < len(cells) else ""
            sheet.columns[column].append(cell)
            if column in _DECLARATIONS and not is_standard(column, cell):
                sheet.reject(-1, f"another {column} is declared, but {_ONLY_D65}", cell)
    if not sheet.numbers:
        raise InputError(f"{path} has a header but no rows. Add some.")
    return sheet


_ONLY_D65 = "Lab must be for D65 and the 2° observer. Export the readings again with that setting"
_Row = tuple[int, list[str]]


def _find_table(
    path: Path, layouts: Sequence[Sequence[str]], wanted: set[str], max_rows: int
) -> tuple[list[_Row], _Row, Rows]:
    """The rows above the header, the header, and the rows below it."""
    tables = {}
    nearest: tuple[int, int, list[str]] = (0, 0, [])  # columns recognised, row, columns lacking
    for name, rows in read_grids(path, max_rows).items():
        title: list[_Row] = []
        for number, cells in islice(rows, _HEADER_WITHIN):
            found = find_columns(cells, wanted)
            if any(all(column in found for column in layout) for layout in layouts):
                tables[name] = len(found), (title, (number, cells), rows)
                break
            title.append((number, cells))
            if len(found) > nearest[0]:
                nearest = len(found), number, [c for c in layouts[0] if c not in found]
    if not tables:
        fault = (
            f"{path}, row {nearest[1]}: the header lacks {', '.join(nearest[2])}"
            if nearest[0]
            else f"{path} has no header in its first {_HEADER_WITHIN} rows"
        )
        raise InputError(f"{fault}. The columns must include {', '.join(layouts[0])}.")
    worksheets = [name for name in tables if name.startswith("worksheet")]
    if len(worksheets) > 1:
        raise InputError(
            f"{path} has such a table on {' and on '.join(worksheets)}. "
            "Hide the others, or save the right one as CSV."
        )
    return max(tables.values(), key=lambda table: table[0])[1]


def _positions(path: Path, header: _Row, wanted: set[str]) -> dict[str, int]:
    number, cells = header
    found = find_columns(cells, sorted(wanted))
    for column, positions in found.items():
        if len(positions) > 1:
            rivals = " and ".join(f"{cells[i]!r} (column {i + 1})" for i in positions)
            raise InputError(
                f"{path}, row {number}: {rivals} could each be {column}. Rename all but one."
            )
    return {column: positions[0] for column, positions in found.items()}


def row_ranges(numbers: list[int]) -> str:
    """Sorted row numbers as, for example, "rows 2-5, 9"."""
    runs = np.split(np.array(numbers), np.flatnonzero(np.diff(numbers) > 1) + 1)
    spans = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{'row' if len(numbers) == 1 else 'rows'} {', '.join(spans)}"
