"""Where a file's table starts, and which of its columns and rows are meant."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from toolkit.data.cells import Row, Rows, read_grids, too_many_rows
from toolkit.data.headers import LAB, SAMPLE, find_columns, plain_name
from toolkit_export.base.errors import InputError

_HEADER_WITHIN = 100  # rows


@dataclass(frozen=True)
class Table:
    """A table's cells as text, without its empty rows."""

    path: Path
    title: list[Row]  # the rows above the header
    header_row: int
    header: list[str]
    rows: list[Row]
    other_worksheets: dict[str, list[Row]]  # the first rows of each

    def column(self, position: int) -> list[str]:
        """One column's cells."""
        return [cells[position] if position < len(cells) else "" for _, cells in self.rows]

    def only(self, kept: Sequence[bool]) -> "Table":
        """The same table with these rows alone."""
        return replace(self, rows=[row for row, keep in zip(self.rows, kept, strict=True) if keep])

    def positions(self, wanted: Collection[str]) -> dict[str, int]:
        """Where each wanted column is, of those that the table has."""
        found = find_columns(self.header, sorted(wanted))
        for column, positions in found.items():
            if len(positions) > 1:
                raise InputError(
                    f"{self.path}, row {self.header_row}: {self._named(positions)} could each be "
                    f"{column}. Rename all but one."
                )
        places = {column: position for column, (position,) in found.items()}
        if "person" in places and plain_name(self.header[places["person"]]) in ("id", *SAMPLE):
            self._refuse_row_counter(places)
        return places

    def _refuse_row_counter(self, positions: dict[str, int]) -> None:
        """A column that is only taken for the person must not be a label for each row instead."""
        person = positions["person"]
        labels = self.column(person)
        if len(labels) < 2 or len(set(labels)) < len(labels):
            return
        counts = all(label.isdecimal() and int(label) == n for n, label in enumerate(labels, 1))
        is_id = plain_name(self.header[person]) == "id"
        for rival, cell in enumerate(self.header):
            if rival == person or plain_name(cell) not in SAMPLE:
                continue
            names = [name for name in self.column(rival) if name]
            if len(set(names)) < len(names) or (names and counts and is_id):
                raise InputError(
                    f"{self.path}, row {self.header_row}: {self._named([person, rival])} could "
                    "each be the person, since the first differs in every row, as a counter does. "
                    "Rename the right one to person."
                )
        colours = {*zip(*(self.column(positions[c]) for c in LAB if c in positions), strict=True)}
        if 1 < len(colours) <= len(labels) / 2:
            raise InputError(
                f"{self.path}, row {self.header_row}: {self._named([person])} differs in every "
                "row though the readings repeat, so it seems not to be the person. Add a column "
                "named person."
            )

    def _named(self, positions: list[int]) -> str:
        return " and ".join(f"{self.header[i]!r} (column {i + 1})" for i in positions)


def find_table(
    path: Path, layouts: Sequence[Sequence[str]], wanted: Collection[str], max_rows: int
) -> Table:
    """The table whose header has every column of one of the `layouts`."""
    tables: dict[str, tuple[int, Row, Rows]] = {}
    titles: dict[str, list[Row]] = {}
    nearest: tuple[int, int, list[str]] = (0, 0, [])  # columns recognised, row, columns lacking
    for name, rows in read_grids(path, max_rows).items():
        titles[name] = []
        for number, cells in islice(rows, _HEADER_WITHIN):
            found = find_columns(cells, wanted)
            if any(all(column in found for column in layout) for layout in layouts):
                tables[name] = len(found), (number, cells), rows
                break
            titles[name].append((number, cells))
            if len(found) > nearest[0]:
                closest = max(layouts, key=lambda layout: len(found.keys() & layout))
                nearest = len(found), number, [c for c in closest if c not in found]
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
    best = max(tables, key=lambda name: tables[name][0])
    _, (number, header), rows = tables[best]
    filled = list(islice((row for row in rows if any(row[1]) and row[1] != header), max_rows + 1))
    if len(filled) > max_rows:
        raise too_many_rows(path, max_rows)
    if not filled:
        raise InputError(f"{path} has a header but no rows. Add some.")
    title = titles.pop(best)
    return Table(path, title, number, header, filled, titles if worksheets else {})
