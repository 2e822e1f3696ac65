"""Shade catalogues: the products that a prediction is matched against."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolkit.data.headers import LAB, is_wavelength
from toolkit.data.sheets import Sheet, read_sheet
from toolkit.domain.colour import srgb_to_lab
from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError
from toolkit_export.contract import Contract

MAX_SHADES = 10_000

_WEB_SCALE = (
    "web colours are not on an instrument's scale: they tend to be lighter than the product "
    "measures, so matches will be systematically off"
)


@dataclass(frozen=True)
class Shades:
    """Distinct shade names, and their colours as (K, 3) Lab."""

    names: tuple[str, ...]
    lab: NDArray[np.float64]
    web_colours: bool = False  # converted from hex, not measured
    columns: dict[str, list[str]] = field(default_factory=dict)  # the others, such as `sku`

    def columns_of(self, index: int) -> dict[str, str]:
        return {name: cells[index] for name, cells in self.columns.items()}


def read_shades(path: Path | str, *, allow_web_colours: bool = False) -> Shades:
    """Read a catalogue with `name, L, a, b`, or with `hex` if web colours are allowed."""
    sheet = read_sheet(Path(path), [("name", *LAB), ("hex",)], ("brand", "product"), MAX_SHADES)
    measured = all(axis in sheet.columns for axis in LAB)
    if measured:
        lab = sheet.lab()
    elif allow_web_colours:
        say(f"Note: {_WEB_SCALE}.")
        lab = _web_lab(sheet)
    else:
        raise InputError(
            f"{path} gives hex colours, and {_WEB_SCALE}. Measure the shades and give name, L, a, "
            "b, or pass --allow-web-colours to rank them as they are."
        )
    shades = _distinct(sheet, lab)
    sheet.raise_faults()
    rows = list(shades.values())
    return Shades(tuple(shades), lab[rows], not measured, _other_columns(sheet, rows))


def shades_in(contract: Contract) -> Shades | None:
    """The catalogue that a model was exported with, if any."""
    names = contract.metadata.get("shade_names")
    if not isinstance(names, list):
        return None
    if web_colours := bool(contract.metadata.get("web_colours")):
        say(f"Note: this model's catalogue was given as hex colours, and {_WEB_SCALE}.")
    lab = np.array(contract.metadata["shade_lab"], np.float64)
    columns: Any = contract.metadata.get("shade_columns", {})
    return Shades(tuple(map(str, names)), lab, web_colours, columns)


def _other_columns(sheet: Sheet, rows: list[int]) -> dict[str, list[str]]:
    """By their headings as written. Of two with one heading, the first counts."""
    columns: dict[str, list[str]] = {}
    for heading, cells in sheet.others:
        if heading and any(cells) and not is_wavelength(heading):
            columns.setdefault(heading, [cells[row] for row in rows])
    return columns


def _distinct(sheet: Sheet, lab: NDArray[np.float64]) -> dict[str, int]:
    """Each shade's position, by name. A row that repeats another counts once."""
    names = sheet.text("name" if "name" in sheet.columns else "hex")
    if "name" not in sheet.columns:
        names = [f"#{name.removeprefix('#')}" for name in names]
    if "name" not in sheet.columns or len(set(names)) < len(names):
        makers = [sheet.text(c, required=False) for c in ("brand", "product") if c in sheet.columns]
        names = [" ".join(filter(None, parts)) for parts in zip(*makers, names, strict=True)]
    shades: dict[str, int] = {}
    for position, name in enumerate(names):
        first = shades.setdefault(name, position)
        if name and (abs(lab[first] - lab[position]) > 0).any():
            sheet.reject(position, "an earlier row gives this name another colour. Rename it", name)
    return shades


def _web_lab(sheet: Sheet) -> NDArray[np.float64]:
    srgb = np.zeros((len(sheet.numbers), 3))
    for position, cell in enumerate(sheet.columns["hex"]):
        if digits := re.fullmatch(r"#?([0-9a-fA-F]{6})", cell):
            srgb[position] = list(bytes.fromhex(digits[1]))
        else:
            sheet.reject(position, "hex is not six hex digits. Write it like #c68e6f", cell)
    return srgb_to_lab(srgb / 255)
