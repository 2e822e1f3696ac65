"""What a sheet's header says: which column is which, and under what light Lab was computed."""

import re
from collections.abc import Collection

LAB = ("L", "a", "b")
REPEATS = tuple(str(number) for number in range(1, 31))  # as in L1, a1, b1, L2, ...

# Other names for a column, tried only when its own name is absent.
_SYNONYMS = {
    "image": ("image_path", "image_file", "photo", "file", "filename", "file_name", "path"),
    "person": ("person_id", "subject", "subject_id", "participant", "participant_id", "id"),
    "name": ("shade", "shade_name"),
    "hex": ("hex_code", "hex_colour", "hex_color", "colour", "color"),
    "illuminant": ("illum", "illuminant_observer", "ill_obs"),
    "observer": ("observer_angle",),
    **{
        axis: tuple(form.format(axis.lower()) for form in ("lab_{}", "cie_{}", "{}_star", "{}star"))
        for axis in LAB
    },
    **{axis + repeat: (f"{axis.lower()}_{repeat}",) for axis in LAB for repeat in REPEATS},
}
_CONDITIONS = re.compile(r"[(\[].*[)\]]|(?<![a-z])d\d\d\b.*", re.IGNORECASE)
_OTHER_ILLUMINANT = re.compile(
    r"(?<![a-z0-9])(?:D ?(?:50|55|75)|TL ?84|CWF)(?![0-9a-z])"
    r"|(?:\billum\w*\W*|[(\[])(?:[ACE]|FL?\d\d?)\b"
    r"|\b(?:[AC]|FL?\d\d?) ?/ ?(?:2|10)\b",
    re.IGNORECASE,
)
_OTHER_OBSERVER = re.compile(
    r"\b10[ -]?(?:[°º˚](?! ?[CF]\b)|deg)|(?:observer|D ?65)[\W_]*10\b|CIE\W*1964", re.IGNORECASE
)


def find_columns(header: list[str], wanted: Collection[str]) -> dict[str, list[int]]:
    """For each wanted column that the header has, the positions that fit it best."""
    names = [
        re.sub(r"[\W_]+", "_", _CONDITIONS.sub("", cell[:200])).strip("_").lower()
        for cell in header
    ]
    found = {}
    for column in wanted:
        fitting = [i for i, name in enumerate(names) if name == column.lower()] or [
            i for i, name in enumerate(names) if name in _SYNONYMS.get(column, ())
        ]
        # Beside R, G and B, Lab's b is the one with a star or in lower case.
        starred = [i for i in fitting if "*" in header[i]]
        exact = [i for i in fitting if header[i] == column]
        if fitting:
            found[column] = starred or exact or fitting
    return found


def other_conditions(text: str) -> str | None:
    """The words in a title or column name that declare anything but D65 and the 2° observer."""
    found = _OTHER_ILLUMINANT.search(text) or _OTHER_OBSERVER.search(text)
    return found[0].lstrip("([") if found else None


def is_standard(column: str, cell: str) -> bool:
    """Whether a cell of the `illuminant` or `observer` column means D65 with the 2° observer."""
    expected = r"D[ -]?65" if column == "illuminant" else r"(?<![\d.])0?2(?!\d)|1931"
    return not cell or bool(re.search(expected, cell, re.I) and not other_conditions(cell))
