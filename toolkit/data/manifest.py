"""The manifest: which photo shows whom, and what the instrument read."""

import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toolkit.data.headers import LAB
from toolkit.data.sheets import LAB_RANGE, Sheet, read_sheet
from toolkit.data.skin import NOT_SKIN, can_be_skin, check_panel
from toolkit.data.spectra import REFLECTANCE
from toolkit.photos.face import MIN_EYE_DISTANCE
from toolkit_export.base.errors import InputError

EYES = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
NOTES = ("group", "best_shade")
LIGHT = "light"
ESTIMATE = "estimated_L"


@dataclass(frozen=True)
class Manifest:
    """A checked manifest.

    `rows` has `row` (its number in the sheet), an absolute `image` and `person`, and those of
    L, a, b, the eyes, `group`, `best_shade`, `light` and `estimated_L` that the file has. An
    optional cell that was left blank is NaN for a number and "" for text.
    """

    path: Path
    rows: pd.DataFrame


def read_manifest(path: Path | str, *, labelled: bool | None = True) -> Manifest:
    """Read and check a manifest in full, reporting every bad row at once.

    Unless `labelled`, only `image` is needed; without `person`, each image is its own person.
    With None, `person` is needed too, and readings are needed in full if there are any.
    """
    path = Path(path)
    needed = {True: ("image", "person", *LAB), None: ("image", "person"), False: ("image",)}
    sheet = read_sheet(path, [needed[labelled]], ("person", *LAB, *EYES, *NOTES, LIGHT, ESTIMATE))
    if labelled is None:
        labelled = any(any(sheet.columns.get(column, ())) for column in (*LAB, *REFLECTANCE))
    images = _images(sheet)
    people = sheet.text("person") if "person" in sheet.columns else images
    rows = pd.DataFrame({"row": sheet.numbers, "image": images, "person": people})
    if labelled or all(any(sheet.columns.get(axis, ())) for axis in LAB):
        rows[list(LAB)] = _readings(sheet, people)
    if any(column in sheet.columns for column in EYES):
        rows[list(EYES)] = _eyes(sheet)
    if not labelled and any(sheet.columns.get(ESTIMATE, ())):
        rows[ESTIMATE] = _estimates(sheet)
    for column in (*NOTES, LIGHT):
        if any(sheet.columns.get(column, ())):
            rows[column] = sheet.text(column, required=False)
    if LIGHT in rows:  # "Lamp." and "lamp" are one light
        rows[LIGHT] = rows[LIGHT].str.normalize("NFKC").str.casefold().str.rstrip(".")
    sheet.raise_faults()
    return Manifest(path, rows)


def _readings(sheet: Sheet, people: list[str]) -> NDArray[np.float64]:
    lab = sheet.lab()
    check_panel(sheet.path, people, lab)
    for position in np.flatnonzero(~can_be_skin(lab)).tolist():
        if not sheet.is_rejected(position):
            shown = ", ".join(sheet.columns[axis][position] for axis in LAB)
            sheet.reject(position, f"{NOT_SKIN}. Correct it or delete the row", shown)
    return lab


def _estimates(sheet: Sheet) -> NDArray[np.float64]:
    lightness, (low, high) = sheet.values(ESTIMATE, required=False), LAB_RANGE["L"]
    for position in np.flatnonzero((lightness < low) | (lightness > high)).tolist():
        cause = f"{ESTIMATE} must be an L* from {low} to {high}. Convert a rating to that scale"
        sheet.reject(position, cause, sheet.columns[ESTIMATE][position])
    return lightness


def _images(sheet: Sheet) -> list[str]:
    folder = sheet.path.resolve().parent
    images = []
    for position, cell in enumerate(sheet.columns["image"]):
        written = cell.replace("\\", "/")
        # macOS and Windows store a file name's accents differently, and copies keep either form.
        spellings = (written, *(unicodedata.normalize(form, written) for form in ("NFC", "NFD")))
        paths = (os.path.join(folder, spelling) for spelling in spellings)  # noqa: PTH118
        image = next(filter(os.path.isfile, paths), "")
        if not cell:
            sheet.reject(position, "image is empty. Fill it in or delete the row")
        elif not image:
            sheet.reject(position, f"there is no such photo. Paths start from {folder}", cell)
        images.append(image)
    return images


def _eyes(sheet: Sheet) -> NDArray[np.float64]:
    if lacking := [column for column in EYES if column not in sheet.columns]:
        raise InputError(
            f"{sheet.path} lacks {', '.join(lacking)}. Give all four eye columns or none."
        )
    eyes = np.stack([sheet.values(column, required=False) for column in EYES], axis=1)
    for position, cells in enumerate(zip(*(sheet.columns[c] for c in EYES), strict=True)):
        left_x, left_y, right_x, right_y = eyes[position].tolist()
        if any(cells) and not all(cells):
            cause = "only some eye positions are given. Give all four or none"
        elif np.hypot(right_x - left_x, right_y - left_y) < MIN_EYE_DISTANCE:
            cause = f"the eyes are under {MIN_EYE_DISTANCE} pixels apart. Give positions in pixels"
        elif any(re.fullmatch(r"[1-9][.,]\d{3}", cell) for cell in cells):
            cause = "an eye position may have a thousands separator. Write it without"
        elif left_x >= right_x:
            cause = "the left eye is on the right. Left means the upright picture's left"
        else:
            continue
        sheet.reject(position, cause, " | ".join(cells))
    return eyes
