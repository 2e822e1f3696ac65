"""Rebuild the packaged starter model.

python -m benchmarks.build_starter PORTRAITS_INDEX

The index is a manifest of public-domain portraits. Every fifth is held out, to judge the model.
"""

import os
import tempfile
from pathlib import Path

import typer

import toolkit
from benchmarks.portraits import write_templates
from toolkit.assets import STARTER


def main(
    portraits: Path, out: Path = STARTER, people: int = 430, photos: int = 100, epochs: int = 6
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["TOOLKIT_CACHE"] = str(folder / "cache")
        templates = write_templates(portraits, folder / "templates.csv")
        data = toolkit.simulate(folder / "photos", people=people, photos=photos, faces=templates)
        toolkit.train(data, folder / out.name, epochs=epochs)
        out.write_bytes((folder / out.name).read_bytes())


if __name__ == "__main__":
    typer.run(main)
