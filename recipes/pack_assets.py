"""Rebuild the packaged skin spectra and example shades from the International Skin Spectra Archive.

python -m recipes.pack_assets SPECTRA_CSV

The table has one row a reading: subject, site, L, a, b and r400 to r700.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

from toolkit.simulator.people import SHADES, SPECTRA

DEPTHS = np.arange(30, 69, 3)  # L* of each step of the example catalogue
UNDERTONES = {"Cool": -8.0, "Neutral": 0.0, "Warm": 8.0}  # degrees of hue from the typical


def face_spectra(readings: pd.DataFrame) -> pd.DataFrame:
    """Each person's mean over cheek and forehead. A reading filed twice counts for the first."""
    reflectance = list(readings.filter(regex=r"^r\d+$").columns)
    face = readings[readings.site.isin(["cheek", "forehead"])].drop_duplicates(reflectance)
    people = face.groupby("subject")[["L", "a", "b", *reflectance]].mean()
    people.index = pd.Index([f"issa-{subject:04}" for subject in people.index], name="person")
    return people.round(4).round({"L": 2, "a": 2, "b": 2})


def example_shades(people: pd.DataFrame) -> pd.DataFrame:
    """Three undertones around the typical skin of each lightness."""
    rows = []
    for number, lightness in enumerate(DEPTHS[::-1], start=1):
        near = people[(people.L - lightness).abs() < 2]
        typical = complex(near.a.mean(), near.b.mean())
        for undertone, turn in UNDERTONES.items():
            shade = typical * np.exp(1j * np.radians(turn))
            rows.append((f"{undertone} {number:02}", lightness, shade.real, shade.imag))
    return pd.DataFrame(rows, columns=["name", "L", "a", "b"]).round(1)


def main(spectra: Path) -> None:
    people = face_spectra(pd.read_csv(spectra))
    people.to_csv(SPECTRA)
    example_shades(people).to_csv(SHADES, index=False)


if __name__ == "__main__":
    typer.run(main)
