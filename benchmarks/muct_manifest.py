"""Write the manifest of MUCT's even-numbered people, as the frontal camera saw them.

python -m benchmarks.muct_manifest JPG_FOLDER MANIFEST

The odd-numbered people are kept apart, to confirm a model that was chosen with the even ones.
"""

import os
import re
from pathlib import Path

import typer

from toolkit.data.cells import write_csv

# i012ra-mn.jpg shows person 012 under light r, from camera a.
_NAME = re.compile(r"i(?P<person>\d\d[02468])(?P<light>[q-z])a-[fm][gn]\.jpg")


def main(folder: Path, manifest: Path) -> None:
    if manifest.exists():
        raise typer.BadParameter(f"{manifest} exists. Delete it or name another file.")
    rows = [
        (os.path.relpath(path, manifest.resolve().parent), f"muct-{name['person']}", name["light"])
        for path in sorted(folder.resolve().glob("*.jpg"))
        if (name := _NAME.fullmatch(path.name))
    ]
    if not rows:
        raise typer.BadParameter(f"{folder} holds no photo named like i012ra-mn.jpg.")
    write_csv(manifest, ("image", "person", "light"), rows)
    print(f"Wrote {manifest}: {len(rows)} photos of {len({row[1] for row in rows})} people.")


if __name__ == "__main__":
    typer.run(main)
