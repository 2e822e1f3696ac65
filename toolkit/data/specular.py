"""Instruments that measure twice: with specular reflection included (SCI) and excluded (SCE)."""

import re
from collections.abc import Sequence

INCLUDED = re.compile(r"(?<![a-z])(?:SCI|SPIN|RSIN)(?![a-z])", re.IGNORECASE)
EXCLUDED = re.compile(r"(?<![a-z])(?:SCE|SPEX|RSEX)(?![a-z])", re.IGNORECASE)
_COLUMN = re.compile(r"spec(?:ular|\b)|gloss|geometry|SCI\W*SCE", re.IGNORECASE)


def includes_specular(name: str, cell: str) -> bool | None:
    """The mode that a cell of the column of this name gives, if it gives one."""
    text = cell.lower()
    if _COLUMN.search(name) or "specular" in text:
        text = re.sub(r"\b(?:i|inc|incl\w*|di)\b", "sci", text)
        text = re.sub(r"\b(?:e|ex|exc|excl\w*|de)\b", "sce", text)
    included, excluded = bool(INCLUDED.search(text)), bool(EXCLUDED.search(text))
    return included if included != excluded else None


def mixed_modes(name: str, cells: Sequence[str]) -> list[bool | None]:
    """Each row's mode, if only some rows are SCE, or two codes such as 0 and 1 are used."""
    modes = {cell: includes_specular(name, cell) for cell in set(cells)}
    named = False in modes.values() and len(set(modes.values())) > 1
    coded = "specular" in name.lower() and sum(bool(c) and m is None for c, m in modes.items()) == 2
    return [modes[cell] for cell in cells] if named or coded else []
