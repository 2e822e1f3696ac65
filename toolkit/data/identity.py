"""Which rows of a manifest may show the same person, whatever they are called."""

import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from toolkit_export.base.console import track
from toolkit_export.base.files import checksum

_NUMBER = re.compile(r"\+?(\d+([.,]\d+)?(e[+-]?\d{1,2})?)", re.ASCII)


def plain_name(person: str) -> str:
    """A name without what spreadsheets and typists change: `007`, `'007` and `7.0` are `7`."""
    name = " ".join(unicodedata.normalize("NFKC", person).casefold().lstrip("'").split())
    if number := _NUMBER.fullmatch(name):
        digits = format(Decimal(number[1].replace(",", ".")), "f")
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return name


def identify(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` with `content`, the checksum of each photo's file, and `identity`.

    People who share a plain name or a photo have one identity: the first of their names.
    """
    with ThreadPoolExecutor() as pool:
        checksums = pool.map(checksum, map(Path, rows["image"]))
        content = pd.Series([*track(checksums, "Recognising photos", len(rows))])
    name, photo = rows["person"].map(plain_name).factorize()[0], content.factorize()[0]
    size = 2 * len(rows)  # names, then photos
    links = coo_array((np.ones(len(rows)), (name, len(rows) + photo)), shape=(size, size))
    group = connected_components(links, directed=False)[1][name]
    rank, names = rows["person"].factorize(sort=True)
    first = pd.Series(rank).groupby(group).transform("min")
    return rows.assign(content=content.to_numpy(), identity=names[first])


def by_identity(rows: pd.DataFrame) -> pd.DataFrame:
    """Identified rows, named so that a split by person keeps each identity in one part."""
    return rows.assign(person=rows["identity"])
