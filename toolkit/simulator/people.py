"""Measured people: face spectra from the International Skin Spectra Archive (CC BY 4.0)."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial
from numpy.typing import NDArray

from toolkit_export.base.errors import InputError

SPECTRA = Path(__file__).parents[1] / "assets" / "skin_spectra.csv"
SHADES = SPECTRA.with_name("shades.csv")

WAVELENGTHS = np.arange(400, 701, 5)  # nm
_MEASURED_AT = np.arange(400, 701, 10)
_LIGHTNESS_STEPS = np.arange(35, 66, 5)


@dataclass(frozen=True)
class Person:
    name: str
    lab: NDArray[np.float64]  # (3,), the instrument's reading
    reflectance: NDArray[np.float64]  # at WAVELENGTHS, specular reflection included


@cache
def archive() -> tuple[Person, ...]:
    """Everyone in the packaged table."""
    table = pd.read_csv(SPECTRA, index_col="person")
    return tuple(
        Person(name, row[:3], np.interp(WAVELENGTHS, _MEASURED_AT, row[3:]))
        for name, row in zip(table.index, table.to_numpy(), strict=True)
    )


def usual_colour(lightness: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean colour (n, 3) of the archive's people who have each L*."""
    curves = _chroma_curves()
    within = lightness.clip(*curves[0].domain)
    return np.stack([lightness, *(curve(within) for curve in curves)], axis=1)


@cache
def _chroma_curves() -> list[Polynomial]:
    lightness, *chroma = np.transpose([person.lab for person in archive()])
    return [Polynomial.fit(lightness, part, 3) for part in chroma]


def choose_people(count: int, rng: np.random.Generator) -> list[Person]:
    """Different people, taken in turn from each step of lightness for as long as it has any.

    One person in 25 of the archive is darker than L* 40, so a plain draw would starve dark skin.
    """
    everyone = archive()
    if not 1 <= count <= len(everyone):
        raise InputError(f"Cannot simulate {count:,} people. Ask for 1 to {len(everyone):,}.")
    shuffled = [everyone[index] for index in rng.permutation(len(everyone))]
    steps = pd.Series(np.digitize([person.lab[0] for person in shuffled], _LIGHTNESS_STEPS))
    turns = steps.groupby(steps).cumcount().to_numpy()
    return [shuffled[index] for index in np.argsort(turns, kind="stable")[:count]]
