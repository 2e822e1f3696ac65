"""What a sheet declares about its Lab: the illuminant, the observer and the colour scale."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from toolkit.data.cells import Row

_END = r"(?![a-z0-9])"
_START = r"(?<![a-z0-9])"
_DEGREES = r"(?:[°º˚](?! ?[CF]\b)|deg|grad)"
_TEN = r"(?:10(?:[.,]0+)?|ten)(?![.,]?\d|\s*[°º˚] ?[CF]\b)"
_LETTERED = r"(?:[ABCE]|FL? ?\d\d?)"  # illuminants whose names also mean other things
_GAP = r"(?:[\W_]|\d\s*[:=|]|\b(?:cie|std|standard|type|name|is|was|of|used|setting)\b)*"
_ILLUMINANT = r"(?:ill(?:um[a-z]*)?|ilum[a-z]+|light[\W_]*source|lichtart|lichtquelle)"
_OBSERVER = r"(?:obs(?:erver|ervateur|ervador)?|beobachter|view(?:ing)?|angle|field|fov)"
_SCALE = r"(?:scale|space|system|mode)"
_LAB = r"L\W{0,3}a\W{0,3}b"

# Each pattern finds a setting that is not the standard one. The first ones need no label.
_UNLABELLED = (
    rf"D[ -]?(?:50|55|75){_END}|(?:TL[ -]?8[34]|CWF|LED-(?:B|BH|RGB|V)\d){_END}",
    rf"{_LETTERED} ?(?:/ ?0?2{_END}|/ ?10{_END}|[ ,-]+0?2 ?{_DEGREES})",
    rf"0?2 ?(?:{_DEGREES}[a-z]*\W+|/ ?){_LETTERED}{_END}",
    rf"{_TEN}[ -]?{_DEGREES}|D[ -]?65[ /_,(-]*{_TEN}{_END}|10 ?/ ?D65",
    r"(?:CIE\W*1964|1964\W*(?:standard|supplementary|observer))",
    rf"Hunter[\W_]+{_LAB}{_END}",
)
_LABELLED = (
    rf"(?:{_ILLUMINANT}|light|lamp|under){_END}{_GAP}"
    rf"(?:(?-i:{_LETTERED}){_END}(?!\. \w)|{_LETTERED}\s*(?:$|\|))",
    rf"{_ILLUMINANT}{_END}{_GAP}"
    r"(?:D ?(?!65)\d\d|U ?3[05]|tungsten|incandescent|fluorescent|horizon)",
    r"(?:illum(?:inant)?|ill(?:uminant)?[\W_]+obs(?:erver)?)\.?\s*\d?\s*[:=]\s*"
    r"(?!.*D[ -]?65|none|\W*$)\w+",
    rf"{_OBSERVER}(?:[\W_]*\(?deg[a-z]*)?{_END}{_GAP}(?:{_TEN}|1964|supplementary)",
    rf"{_SCALE}{_END}{_GAP}(?:Hunter[a-z]*|(?:CIE\W?)?(?:L\W?C\W?h|L\W?u\W?v|XYZ|Yxy)(?!.*{_LAB}))",
    rf"(?:(?:CIE)?{_LAB}|[Lab]\*?\d*)\*?\s*[(\[]\s*(?:{_LETTERED}|10|Hunter[a-z]*)\s*[)\],]",
    r"[(\[]FL?\d\d?[)\]]",
)
_OTHER_UNLABELLED = re.compile(f"{_START}(?:{'|'.join(_UNLABELLED)})", re.IGNORECASE)
_OTHER_LABELLED = re.compile(f"{_START}(?:{'|'.join(_LABELLED)})", re.IGNORECASE)
_LAMP_LABEL = rf"(?:{_ILLUMINANT}|lamps?|lampe|bulbs?|light(?:ing)?|lit by|under)"
_LAMP = (
    r"(?:halogen|tungsten|incandescent|(?<!non-)fluorescent|sodium|(?:warm|cool|cold)[ -]?white|"
    r"(?!6[., ]?50\d)(?:[1-9]|10)[., ]?\d{3} ?(?:°? ?K|kelvin))"
)
_NAMED_LAMP = re.compile(f"{_START}{_LAMP}{_END}", re.IGNORECASE)
_LABELLED_LAMP = re.compile(
    rf"{_START}(?:{_LAMP_LABEL}{_END}[^;\n]{{0,30}}?{_START}(?:{_LAMP}|(?-i:LED)s?|CFL|neon)|"
    rf"(?-i:LED)[ -](?:lamp|light)[a-z]*){_END}",
    re.IGNORECASE,
)
_D65 = re.compile(rf"{_START}D[ -]?65{_END}", re.IGNORECASE)
_SETTING = re.compile(rf"{_START}(?:ill|illum|obs){_END}|illuminant|observer", re.IGNORECASE)


def other_conditions(text: str) -> str | None:
    """The words that declare anything but CIE L*a*b* for D65 and the 2° observer."""
    found = _OTHER_UNLABELLED.search(text) or _OTHER_LABELLED.search(text)
    return found[0].strip(" |") if found else None


def declared_in_title(rows: Sequence[Row]) -> Iterator[tuple[int, str]]:
    """Other conditions in the rows above a header, each with its row."""
    for number, cells in rows:
        if found := other_conditions(" | ".join(filter(None, cells))):
            yield number, found
    yield from declared_as_settings(rows)


def declared_lamp(title: Sequence[str], others: Sequence[str]) -> str | None:
    """The words that name a lamp unlike daylight. Outside the title they need a label.

    Beside D65 a lamp is the instrument's own, whose light it corrects for.
    """
    if any(_D65.search(text) for text in (*title, *others)):
        return None
    found = [_LABELLED_LAMP.search(text) for text in (*title, *others)]
    return next((each[0] for each in (*found, *map(_NAMED_LAMP.search, title)) if each), None)


def declared_as_settings(rows: Sequence[Row]) -> Iterator[tuple[int, str]]:
    """Other conditions that stand beside or below their label, among anything else."""
    for (_, above), (number, cells) in pairwise([(0, []), *rows]):
        pairs = *pairwise(["", *filter(None, cells)]), *zip(above, cells, strict=False)
        for label, value in pairs:
            if found := _OTHER_LABELLED.search(f"{label[:200]} | {value[:200]}"):
                yield number, found[0].strip(" |")


def declared_in_column(name: str, cells: Sequence[str], *, of_photos: bool) -> dict[str, str]:
    """The cells of a column that declare other conditions, each with the words that do.

    A column that varies may be about anything, such as a head's angle or, in a list of photos,
    each one's light. It counts only if its name, or D65 among its values, shows it to be a setting.
    """
    values = set(cells) - {""}
    if not _SETTING.search(name):
        named = re.search(f"{_START}(?:{_ILLUMINANT}|{_OBSERVER}|{_SCALE}){_END}", name, re.I)
        setting = named or any(re.match("D[ -]?65", value, re.I) for value in values)
        if len(values) > 1 and (of_photos or not setting):
            return {}
        if other_conditions(name):  # some other measure, such as L*(A) beside L*(D65)
            return {}
    return {cell: f"{name}: {cell}" for cell in values if other_conditions(f"{name}: {cell}")}
