"""A manifest from a sheet of readings and a folder of photos for each person."""

import filecmp
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from toolkit.data.cells import as_name, write_csv
from toolkit.data.headers import LAB
from toolkit.data.manifest import NOTES
from toolkit.data.readings import read_readings
from toolkit.photos.decode import files_below, is_photo
from toolkit_export.base.console import track
from toolkit_export.base.errors import InputError
from toolkit_export.base.ownership import Kind

NOT_PHOTOS = "not JPEG, HEIC, AVIF, PNG, WebP, TIFF or BMP by name, or in nobody's folder"


@dataclass(frozen=True)
class Outlier:
    """A reading that was left out of its person's mean."""

    row: int
    person: str
    distance: float  # ΔE from the median of that person's readings


@dataclass(frozen=True)
class Imported:
    """What the manifest holds, and all that it leaves out."""

    manifest: Path
    people: int
    photos: int
    outliers: tuple[Outlier, ...]
    without_photos: tuple[str, ...]  # people in the sheet
    without_readings: tuple[str, ...]  # folders, also those whose readings all disagree
    not_skin: tuple[int, ...]  # rows with a reading that no skin gives, such as a white tile's
    other_files: tuple[Path, ...]  # not photos of a format that is read, or in nobody's folder


def import_sheet(sheet: Path | str, *, photos: Path | str, out: Path | str) -> Imported:
    """Average each person's readings, and pair them with the photos in `photos/PERSON/`."""
    out, readings = Path(out), read_readings(Path(sheet))
    if not readings["skin"].any():
        raise InputError(f"No reading in {sheet} can be skin. Give CIE L*a*b* or reflectance.")
    folders, other_files = _folders(Path(photos))
    notes = [column for column in NOTES if column in readings]
    kept = readings[readings["skin"] & ~readings["outlying"]].groupby("person", sort=False)
    people = kept[[*LAB]].mean().round(4).join(kept[notes].first())
    matched = people[people.index.isin(folders)]
    if matched.empty:
        raise InputError(
            f"Nobody in {sheet} has both a usable reading and photos in {photos}. Each person "
            f"needs a folder there of exactly their name, such as {readings['person'][0]!r}."
            + (f" Files such as {other_files[0]} are {NOT_PHOTOS}." if other_files else "")
        )
    rows = [
        [_written(image, out), person, *cells]
        for person, *cells in matched.itertuples()
        for image in folders[person]
    ]
    _write_new(out, ["image", "person", *matched.columns], rows)
    outliers = readings.loc[readings["outlying"], ["row", "person", "distance"]]
    return Imported(
        manifest=out,
        people=len(matched),
        photos=len(rows),
        outliers=tuple(Outlier(*cells) for cells in outliers.itertuples(index=False)),
        without_photos=tuple(p for p in pd.unique(readings["person"]) if p not in folders),
        without_readings=tuple(person for person in folders if person not in people.index),
        not_skin=tuple(readings["row"][~readings["skin"]].unique().tolist()),
        other_files=other_files,
    )


def _folders(photos: Path) -> tuple[dict[str, list[Path]], tuple[Path, ...]]:
    """Each person's photos, and every other file."""
    if not photos.is_dir():
        raise InputError(
            f"{photos} is not a folder. Give --photos the one that holds each person's."
        )
    found: dict[str, list[Path]] = {}
    others = [path.absolute() for path in sorted(photos.glob("[!.]*")) if not path.is_dir()]
    for folder in track(sorted(photos.glob("[!.]*/")), "Listing photos"):
        person = as_name(folder.name)
        for path in files_below(folder):
            (found.setdefault(person, []) if is_photo(path) else others).append(path)
    return found, tuple(others)


def _written(image: Path, manifest: Path) -> str:
    """Relative, so that the photos and the manifest can move together."""
    folder = manifest.resolve().parent
    same_drive = image.drive == folder.drive
    return Path(os.path.relpath(image, folder) if same_drive else image).as_posix()


def _write_new(out: Path, header: list[str], rows: list[list[object]]) -> None:
    """People edit manifests, and nothing tells an edited one from ours, so none is replaced."""

    def is_same(path: Path) -> bool:
        with TemporaryDirectory() as folder:
            write_csv(Path(folder, out.name), header, rows)
            return filecmp.cmp(Path(folder, out.name), path, shallow=False)

    if not Kind("the manifest that this sheet and these photos give", is_same).claim(out):
        write_csv(out, header, rows)
