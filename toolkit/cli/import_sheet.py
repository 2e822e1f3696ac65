"""`toolkit import`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    sheet: Annotated[
        Path,
        typer.Argument(
            metavar="SHEET", help="CSV or .xlsx with person, and L, a, b or reflectance."
        ),
    ],
    photos: Annotated[Path, typer.Option(metavar="DIR", help="Holds a folder for each person.")],
    out: Annotated[Path, typer.Option(metavar="CSV", help="The manifest to write.")],
) -> None:
    """Make a manifest from a sheet of readings and folders of photos."""
    from toolkit.data.importing import NOT_PHOTOS, import_sheet
    from toolkit.data.sheets import row_ranges
    from toolkit.data.skin import NOT_SKIN
    from toolkit_export.base.console import printable, say

    done = import_sheet(sheet, photos=photos, out=out)
    if done.not_skin:
        say(f"Left out a reading in {row_ranges(list(done.not_skin))}: {NOT_SKIN}.")
    for outlier in done.outliers:
        say(
            f"Left out the reading in row {outlier.row}: it is ΔE {outlier.distance:.1f} from the "
            f"median of person {outlier.person!r}."
        )
    for what, names in {
        "people with no folder of photos": done.without_photos,
        "folders with no usable reading": done.without_readings,
    }.items():
        if names:
            say(f"Left out {what} ({len(names):,}): {', '.join(map(repr, names))}")
    if done.other_files:
        say(f"Left out, as {NOT_PHOTOS} ({len(done.other_files):,}):")
        for path in done.other_files:
            say(f"  {printable(str(path))}")
    print(printable(f"Wrote {out}: {done.photos:,} photos of {done.people:,} people"))
