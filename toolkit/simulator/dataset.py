"""A folder of simulated photos with its manifest, ready for `toolkit train`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from toolkit.data.cells import write_csv
from toolkit.data.faces import load_faces
from toolkit.data.manifest import EYES, Manifest, read_manifest
from toolkit.data.shades import read_shades
from toolkit.photos.decode import photos_below
from toolkit.simulator.canvas import EYES_X, EYES_Y
from toolkit.simulator.faces import photograph
from toolkit.simulator.people import SHADES, choose_people
from toolkit_export.base.console import track
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import checksums, replacing_folder
from toolkit_export.base.ownership import Kind

MAX_PHOTOS = 1_000_000  # about 6 GB
MANIFEST = "manifest.csv"
_RECEIPT = ".simulated.sha256"
_EYE_POSITIONS = [round(value, 2) for x in EYES_X for value in (x, EYES_Y)]


def simulate(
    out: Path | str,
    *,
    people: int = 400,
    photos: int = 8,
    faces: Path | str | None = None,
    seed: int = 0,
) -> Path:
    """Write `photos` photos of each of `people` measured people, and return the manifest's path.

    `faces` adds real portraits as templates: a folder of them, or a manifest that lists them.
    """
    out = Path(out)
    if seed < 0:
        raise InputError(f"--seed is {seed}. Give 0 or more.")
    rng = np.random.default_rng(seed)
    chosen = choose_people(people, rng)
    if not 1 <= photos <= MAX_PHOTOS // people:
        raise InputError(
            f"Cannot simulate {photos:,} photos of each person: the limit is {MAX_PHOTOS:,} in "
            f"all. Ask for 1 to {MAX_PHOTOS // people:,}."
        )
    if out.resolve() == Path.cwd():
        raise InputError("--out is the current folder, which would be replaced. Name a new one.")
    simulation = Kind("an unchanged simulation", _is_unchanged, is_folder=True)
    simulation.claim(out)
    portraits = [] if faces is None else load_portraits(Path(faces))
    shades = read_shades(SHADES)

    with replacing_folder(out) as staged:
        (staged / "photos").mkdir()
        rows: list[Sequence[object]] = []
        for person in track(chosen, "Photographing people"):
            nearest = shades.names[np.linalg.norm(shades.lab - person.lab, axis=1).argmin()]
            for number in range(1, photos + 1):
                image = f"photos/{person.name}-{number:03}.jpg"
                picture = Image.fromarray(photograph(person, rng, portraits))
                picture.save(staged / image, quality=95)
                rows.append([image, person.name, *person.lab.tolist(), *_EYE_POSITIONS, nearest])
        write_csv(staged / MANIFEST, ["image", "person", "L", "a", "b", *EYES, "best_shade"], rows)
        (staged / _RECEIPT).write_text("".join(_receipt_lines(staged)), encoding="utf-8")
        simulation.claim(out)  # files may have arrived meanwhile
    return out / MANIFEST


def load_portraits(source: Path) -> list[NDArray[np.uint8]]:
    """The aligned faces of every photo below a folder, or in a manifest."""
    if source.is_dir():
        images = [str(path) for path in photos_below(source)]
        if not images:
            raise InputError(f"{source} holds no photos. Give --faces a folder of portraits.")
        rows = pd.DataFrame({"row": range(1, len(images) + 1), "image": images, "person": images})
        manifest = Manifest(source, rows)
    else:
        manifest = read_manifest(source, labelled=False)
    return list(load_faces(manifest).crops(slice(None)))


def _receipt_lines(folder: Path) -> list[str]:
    return [f"{digest}  {name}\n" for name, digest in checksums(folder).items() if name != _RECEIPT]


def _is_unchanged(folder: Path) -> bool:
    """Whether this is an earlier simulation with nothing added or edited."""
    receipt = folder / _RECEIPT
    return receipt.is_file() and set(_receipt_lines(folder)) <= set(
        receipt.read_text(encoding="utf-8", errors="replace").splitlines(keepends=True)
    )
