"""Which real portraits the starter may learn from, and which are held out to judge it."""

from pathlib import Path

from toolkit.data.manifest import Manifest, read_manifest

HELD_OUT_EVERY = 5


def split_portraits(index: Path) -> tuple[Manifest, Manifest]:
    """The templates, and every fifth row of the manifest `index`."""
    rows = read_manifest(index, labelled=False).rows
    held_out = rows.index % HELD_OUT_EVERY == 0
    templates, others = (rows[part].reset_index(drop=True) for part in (~held_out, held_out))
    return Manifest(index, templates), Manifest(index, others)


def write_templates(index: Path, path: Path) -> Path:
    """A manifest of the templates alone, for `simulate --faces`."""
    split_portraits(index)[0].rows.drop(columns="row").to_csv(path, index=False)
    return path
