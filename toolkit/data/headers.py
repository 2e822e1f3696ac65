"""Which of a sheet's columns is which."""

import re
from collections.abc import Collection

from toolkit.data.conditions import other_conditions
from toolkit.data.spectra import REFLECTANCE, WAVELENGTHS
from toolkit.data.specular import EXCLUDED, INCLUDED

LAB = ("L", "a", "b")
REPEATS = tuple(str(number) for number in range(1, 31))  # as in L1, a1, b1, L2, ...

# Other names for a column, tried only when its own name is absent.
_SYNONYMS = {
    "image": ("image_path", "image_file", "photo", "file", "filename", "file_name", "path"),
    "person": ("person_id", "subject", "subject_id", "participant", "participant_id"),
    "name": ("shade", "shade_name"),
    "hex": ("hex_code", "hex_colour", "hex_color", "colour", "color"),
    **{
        axis: tuple(form.format(axis.lower()) for form in ("lab_{}", "cie_{}", "{}_star", "{}star"))
        for axis in LAB
    },
    **{axis + repeat: (f"{axis.lower()}_{repeat}",) for axis in LAB for repeat in REPEATS},
}
# What instruments call the thing measured. Tried one by one, when no synonym is there either.
SAMPLE = ("name", "data_name", "sample_name", "sample_id", "sample", "panelist", "volunteer")
_LAST_RESORTS = {"person": ("id", *SAMPLE), "name": SAMPLE}

_COLOUR = {*REFLECTANCE, *(axis + repeat for axis in LAB for repeat in ("", *REPEATS))}
_CONDITIONS = re.compile(r"[(\[].*[)\]]|(?<![a-z])d\d\d\b.*", re.IGNORECASE)
_WAVELENGTH = re.compile(r"(?:(?:r|refl[a-z]*|spectral|nm|wl|x)_?)*(\d{3})(?:_0+)?_?(?:nm)?")
_AFTER_LIGHTNESS = (["c", "h"], ["u", "v"])  # in L*C*h and L*u*v*, which have an L* of their own


def plain_name(cell: str) -> str:
    """A column's name in lower case, without its units, conditions and punctuation."""
    bare = EXCLUDED.sub("", INCLUDED.sub("", _CONDITIONS.sub("", cell[:200])))
    name = re.sub(r"[\W_]+", "_", bare).strip("_").lower()
    wavelength = _WAVELENGTH.fullmatch(name)
    return f"{wavelength[1]} nm" if wavelength and int(wavelength[1]) in WAVELENGTHS else name


def is_wavelength(cell: str) -> bool:
    return bool(_WAVELENGTH.fullmatch(plain_name(cell)))


def find_columns(header: list[str], wanted: Collection[str]) -> dict[str, list[int]]:
    """For each wanted column that the header has, the positions that fit it best."""
    names = [plain_name(cell) for cell in header]
    found = {}
    for column in wanted:
        own, last_resorts = (column.lower(),), ((name,) for name in _LAST_RESORTS.get(column, ()))
        for spellings in (own, _SYNONYMS.get(column, ()), *last_resorts):
            if fitting := [i for i, name in enumerate(names) if name in spellings]:
                found[column] = _best(column, fitting, header, names)
                break
    return found


def _best(column: str, fitting: list[int], header: list[str], names: list[str]) -> list[int]:
    if column in _COLOUR:
        fitting = [i for i in fitting if not other_conditions(header[i])] or fitting
        fitting = [i for i in fitting if not EXCLUDED.search(header[i])] or fitting
        initials = [name[:1] for name in names]
        fitting = [i for i in fitting if initials[i + 1 : i + 3] not in _AFTER_LIGHTNESS] or fitting
    # Beside R, G and B, Lab's b is the one with a star or in lower case.
    starred = [i for i in fitting if "*" in header[i]]
    exact = [i for i in fitting if header[i] == column]
    return starred or exact or fitting
