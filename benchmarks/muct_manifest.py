"""Write the manifest of MUCT's even-numbered people, as the frontal camera saw them.

python -m benchmarks.muct_manifest JPG_FOLDER MANIFEST [--marks muct76.rda]

The odd-numbered people are kept apart, to confirm a model that was chosen with the even ones.
--marks adds the pupils as MUCT's makers marked them, and needs `pip install rdata`.
"""

import os
import re
from pathlib import Path

import typer

from toolkit.data.cells import write_csv
from toolkit.data.manifest import EYES

# i012ra-mn.jpg shows person 012 under light r, from camera a.
_NAME = re.compile(r"i(?P<person>\d\d[02468])(?P<light>[q-z])a-[fm][gn]\.jpg")


def _pupils(marks: Path) -> dict[str, list[float]]:
    """By photo. The makers count from the middle of their 480 x 640 pixels, with y up."""
    import rdata

    table = rdata.read_rda(marks)["muct76"].set_index("name")
    pupils = table[["x31", "y31", "x36", "y36"]] * (1, -1, 1, -1) + (240, 320, 240, 320)
    return dict(zip(pupils.index, pupils.to_numpy().tolist(), strict=True))


def main(folder: Path, manifest: Path, marks: Path | None = None) -> None:
    if manifest.exists():
        raise typer.BadParameter(f"{manifest} exists. Delete it or name another file.")
    pupils, home = _pupils(marks) if marks else {}, manifest.resolve().parent
    rows = [
        (
            os.path.relpath(path, home),
            f"muct-{name['person']}",
            name["light"],
            *pupils.get(path.stem, ()),
        )
        for path in sorted(folder.resolve().glob("*.jpg"))
        if (name := _NAME.fullmatch(path.name))
    ]
    if not rows:
        raise typer.BadParameter(f"{folder} holds no photo named like i012ra-mn.jpg.")
    write_csv(manifest, ("image", "person", "light", *(EYES if marks else ())), rows)
    print(f"Wrote {manifest}: {len(rows)} photos of {len({row[1] for row in rows})} people.")


if __name__ == "__main__":
    typer.run(main)
