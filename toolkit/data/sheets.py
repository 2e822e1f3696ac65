"""Tables as people save them: read the values, gather every fault."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from string import digits

import numpy as np
from numpy.typing import NDArray

from toolkit.data.cells import as_name
from toolkit.data.conditions import (
    declared_as_settings,
    declared_in_column,
    declared_in_title,
    declared_lamp,
    other_conditions,
)
from toolkit.data.headers import LAB, SAMPLE, plain_name
from toolkit.data.spectra import REFLECTANCE, lab_of
from toolkit.data.specular import mixed_modes
from toolkit.data.tables import Table, find_table
from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError

MAX_ROWS = 1_000_000
# Far wider than any skin or foundation, yet narrow enough to catch RGB and 0-1 scales.
LAB_RANGE = {"L": (5, 100), "a": (-30, 45), "b": (-30, 55)}

_ONLY_D65 = (
    "colours must be CIE L*a*b* for D65 and the 2° observer. Export the readings again with those "
    "settings, or with their reflectance from 400 to 700 nm"
)
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,2})?", re.ASCII)
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")
_EXAMPLES = 5  # rows described for each kind of fault; the others are given by number


@dataclass
class Sheet:
    """The wanted columns of a table, as text, and the faults found in it so far."""

    path: Path
    numbers: list[int]  # each row's number, as a spreadsheet shows it
    columns: dict[str, list[str]]
    others: list[tuple[str, list[str]]] = field(default_factory=list)  # but for name and colour
    _faults: dict[str, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))

    def reject(self, position: int, cause: str, found: str = "") -> None:
        """Note a fault in a row, for `raise_faults` to report with all the others."""
        self._faults[cause].setdefault(self.numbers[position], found)

    @property
    def has_faults(self) -> bool:
        return bool(self._faults)

    def is_rejected(self, position: int) -> bool:
        """Whether a fault has been noted in this row."""
        return any(self.numbers[position] in rows for rows in self._faults.values())

    def text(self, column: str, *, required: bool = True) -> list[str]:
        """A column of names."""
        cells = [as_name(cell) for cell in self.columns[column]]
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
    """Read the table whose header has every column of one of the `layouts`.

    Reflectance may stand for L, a and b. It then gives them, whatever Lab the table has.
    """
    spectral = [
        (*(column for column in layout if column not in LAB), *REFLECTANCE)
        for layout in layouts
        if "L" in layout
    ]
    wanted = {*optional, *REFLECTANCE, *(column for layout in layouts for column in layout)}
    table = find_table(path, [*layouts, *spectral], wanted, max_rows)
    positions = table.positions(wanted)
    unread = [i for i in range(len(table.header)) if i not in positions.values()]
    table = _one_specular_mode(table, unread)

    columns = {column: table.column(position) for column, position in positions.items()}
    named = "person" in columns and plain_name(table.header[positions["person"]]) in SAMPLE
    if named and "person" not in layouts[0] and not all(columns["person"]):
        del columns["person"]  # no person is needed, and these are captions of some photos
    own = {i for column, i in positions.items() if column in ("name", *LAB)}
    others = [(name, table.column(i)) for i, name in enumerate(table.header) if i not in own]
    sheet = Sheet(path, [number for number, _ in table.rows], columns, others)
    for position, (_, cells) in enumerate(table.rows):
        if any(cells[len(table.header) :]):
            cause = "there are more cells than the header has. Quote any value that holds a comma"
            sheet.reject(position, cause, " | ".join(cells))
    lab = {column: i for column, i in positions.items() if column.rstrip(digits) in LAB}
    if all(c in columns and (not lab or all(columns[c])) for c in REFLECTANCE):
        for column in lab:
            del columns[column]
        _compute_lab(sheet)
    elif lab:
        _check_title(table, [table.header[i] for i in lab.values()])
        light = [positions["light"]] if "light" in positions else []  # it may be the instrument's
        _check_columns(sheet, table, unread + light)
        if not sheet.has_faults:
            _check_lamp(table, [] if "image" in columns else unread)  # a photo's light may be any
    return sheet


def _one_specular_mode(table: Table, unread: list[int]) -> Table:
    """The table without its SCE rows, if it has SCI rows too."""
    for position in unread:
        if modes := mixed_modes(table.header[position], table.column(position)):
            rows = {
                mode: [row[0] for row, its in zip(table.rows, modes, strict=True) if its is mode]
                for mode in (False, None)
            }
            if rows[None]:
                raise InputError(
                    f"{table.path}, {row_ranges(rows[None])}: {table.header[position]!r} says "
                    "neither SCI nor SCE, in a sheet that has both. Write one of the two."
                )
            say(
                f"Note: {table.path} has both specular modes. Its SCI rows are used, and its "
                f"{len(rows[False]):,} SCE rows are left out."
            )
            return table.only([bool(mode) for mode in modes])
    return table


def _compute_lab(sheet: Sheet) -> None:
    reflectance = np.stack([sheet.values(column) for column in REFLECTANCE], axis=1)
    sheet.raise_faults()
    if np.median(reflectance.max(axis=1)) > 1.5:  # the darkest skin still reflects 7% of red
        reflectance /= 100
    impossible = (reflectance < -0.02) | (reflectance > 1.2)  # noise and brighteners pass 0 and 1
    for position in np.flatnonzero(impossible.any(axis=1)).tolist():
        sheet.reject(
            position, "reflectance is out of range. Give 0-1 or percent, in all rows alike"
        )
    sheet.raise_faults()
    say(f"Note: Lab for D65 and the 2° observer is computed from the reflectance in {sheet.path}.")
    for axis, values in zip(LAB, lab_of(reflectance).T, strict=True):
        sheet.columns[axis] = [f"{value:.4f}" for value in values]


def _check_columns(sheet: Sheet, table: Table, unread: list[int]) -> None:
    cause = f"another setting is declared, but {_ONLY_D65}. If the column is no setting, delete it"
    for column in unread:
        cells = table.column(column)
        declared = declared_in_column(
            table.header[column], cells, of_photos="image" in sheet.columns
        )
        for position, cell in enumerate(cells):
            if cell in declared:
                sheet.reject(position, cause, declared[cell])


def _check_title(table: Table, lab_names: list[str]) -> None:
    """Refuse Lab under other conditions, by the title, the header or another worksheet."""
    declared = [(f"row {number}", words) for number, words in declared_in_title(table.title)]
    # A setting may also stand in the header's row, over a column with nothing in it.
    notes = [cell for i, cell in enumerate(table.header) if not any(table.column(i))]
    if words := other_conditions(" | ".join(lab_names + notes)):
        declared.append((f"row {table.header_row}", words))
    for name, rows in table.other_worksheets.items():
        declared += [(f"{name}, row {n}", words) for n, words in declared_as_settings(rows)]
    if declared:
        place, words = declared[0]
        raise InputError(f"{table.path}, {place} declares {words!r}, but {_ONLY_D65}.")


def _check_lamp(table: Table, unread: list[int]) -> None:
    title = [" ".join(filter(None, cells))[:1000] for _, cells in table.title]
    for (_, above), (_, cells) in pairwise(table.title):  # a value may stand below its label
        title += [f"{a[:200]}: {b[:200]}" for a, b in zip(above, cells, strict=False)]
    others = [*table.header]
    for position in unread:
        if len(values := {*table.column(position)} - {""}) == 1:
            others.append(f"{table.header[position]}: {values.pop()[:200]}")
    for rows in table.other_worksheets.values():
        filled = ([*filter(None, cells)] for _, cells in rows)
        others += [" ".join(cells)[:1000] for cells in filled if len(cells) <= 2]  # not a table's
    if words := declared_lamp(title, others):
        raise InputError(
            f"{table.path} declares the light {words!r}, but {_ONLY_D65}. If that is only the "
            "instrument's own lamp or the room's, write `Illuminant: D65` above the table."
        )


def row_ranges(numbers: list[int]) -> str:
    """Sorted row numbers as, for example, "rows 2-5, 9"."""
    runs = np.split(np.array(numbers), np.flatnonzero(np.diff(numbers) > 1) + 1)
    spans = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{'row' if len(numbers) == 1 else 'rows'} {', '.join(spans)}"
