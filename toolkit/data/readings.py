"""An instrument's readings, one or several for each person, to one colour for each."""

from pathlib import Path

import numpy as np
import pandas as pd

from toolkit.data.headers import LAB, REPEATS
from toolkit.data.manifest import NOTES
from toolkit.data.sheets import Sheet, read_sheet
from toolkit.data.skin import can_be_skin, check_panel

# ΔE from the median of a person's readings. Cheek and forehead usually differ by about 4.
OUTLYING = 8.0


def read_readings(path: Path) -> pd.DataFrame:
    """One row a reading: `row`, `person`, L, a, b, any notes, `skin`, `distance` and `outlying`.

    Repeats may stand in further rows, or side by side as L1, a1, b1, L2 and so on.
    """
    numbered = [axis + repeat for repeat in REPEATS for axis in LAB]
    layouts = [("person", *LAB), ("person", *numbered[:3])]
    sheet = read_sheet(path, layouts, (*numbered, *NOTES))
    people = pd.DataFrame({"row": sheet.numbers, "person": sheet.text("person")})
    for column in NOTES:
        if any(sheet.columns.get(column, ())):
            people[column] = _one_for_each_person(sheet, people["person"], column)
    first, *repeats = (r for r in ("", *REPEATS) if any(a + r in sheet.columns for a in LAB))
    colours = [sheet.lab(first), *(sheet.lab(repeat, required=False) for repeat in repeats)]

    readings = pd.concat([people.join(pd.DataFrame(lab, columns=LAB)) for lab in colours])
    readings = readings.dropna().sort_values("row", kind="stable", ignore_index=True)
    lab = readings[[*LAB]]
    check_panel(path, readings["person"], lab.to_numpy())
    sheet.raise_faults()

    skin = can_be_skin(lab.to_numpy())
    medians = lab[skin].groupby(readings["person"]).transform("median").reindex(lab.index)
    distance = np.linalg.norm(lab - medians, axis=1)
    return readings.assign(skin=skin, distance=distance, outlying=distance > OUTLYING)


def _one_for_each_person(sheet: Sheet, people: pd.Series, column: str) -> list[str]:
    """A note may stand in any of a person's rows, but they must not contradict each other."""
    notes: dict[str, str] = {}
    for position, note in enumerate(sheet.text(column, required=False)):
        if note and notes.setdefault(people[position], note) != note:
            sheet.reject(position, f"an earlier row gives this person another {column}", note)
    return [notes.get(person, "") for person in people]
